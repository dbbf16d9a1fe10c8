#!/bin/sh
# Shows apply, a change, its plan and a rollback in a temporary copy of quickstart/,
# and a registration with an export in one of exports/.
# Usage: demo.sh PATH_OF_SKEP
set -eu

binary=${1:?give the path of the skep binary}
binary=$(cd "$(dirname "$binary")" && pwd)/$(basename "$binary")
examples=$(cd "$(dirname "$0")" && pwd)
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp "$examples/quickstart/main.hcl" "$copy"
cd "$copy"

step() { printf '\n=== %s\n' "$*"; }
skep() {
  printf '\n$ skep %s\n' "$*"
  "$binary" "$@"
}
countries=.sandbox/warehouse/sales.db/countries/part-0

step "Create a database, two tables and a view"
skep apply -auto-approve

step "A job loads rows into sales.countries"
printf 'FR,France\nJP,Japan\n' >$countries
cat $countries

step "Edit main.hcl: add a column, and delete the countries table by mistake"
cp main.hcl main.hcl.before
awk '/^table "sales" "countries"/, /^}/ { next }
     /partition_key "day"/ { print "  column \"currency\" { type = \"char(3)\" }\n" }
     { print }' main.hcl.before >main.hcl
skep plan -out=change.plan

step "Run that plan"
skep apply change.plan >apply.log
sed -n '1,2p; /^Plan:/,$p' apply.log
test ! -e $countries

step "Undo it: the table returns with its rows"
skep rollback -auto-approve
printf '\n$ cat %s\n' $countries
cat $countries

step "With the edit reverted too, there is nothing to do"
mv main.hcl.before main.hcl
skep plan -detailed-exitcode
skep history

mkdir exports
cp -R "$examples/exports/main.hcl" "$examples/exports/landing" "$examples/exports/tomorrow" exports
cd exports
tickets() {
  if command -v sqlite3 >/dev/null; then
    printf '\n$ sqlite3 reporting.db "SELECT * FROM tickets"\n'
    sqlite3 reporting.db 'SELECT * FROM tickets'
  fi
}

step "Register a folder of Avro files as a table, and export it to SQLite"
skep apply -auto-approve
tickets

step "The next day's files arrive: only their rows are exported"
mv tomorrow/* landing
skep run registration.tickets export.tickets
tickets

step "Undo that too: the rows and the watermark return"
skep rollback -auto-approve
tickets
