#!/bin/sh
# Restores a table, keeps a second cluster current and undoes a bad load, in a temporary copy of this folder.
# Usage: tour.sh, with skep on the PATH; or tour.sh FULL_PATH_OF_SKEP
set -eu

binary=${1:-skep}
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cd "$(dirname "$0")"
cp -R main.hcl orders.yml backup "$copy"
cd "$copy"

step() { printf '\n=== %s\n' "$*"; }
skep() { command "$binary" "$@"; }
rows() { echo "Rows on $1:" $(cat ".sandbox/$1/$orders"/*/*); }
orders=warehouse/sales.db/orders

refresh_standby() {
  skep extract sales.orders >standby.yml
  # Between real clusters: hadoop distcp -update -delete
  rm -rf ".sandbox/standby/$orders"
  cp -R ".sandbox/prod/$orders" ".sandbox/standby/$orders"
  skep run registration.standby
  rows standby
}

step "Restore sales.orders from its manifest and the backup"
skep apply -auto-approve
rows prod

step "Bring it to the standby cluster"
refresh_standby

step "A job loads a file, and the next refresh brings that too"
echo 4,7.50 >".sandbox/prod/$orders/day=2026-01-02/part-1"
refresh_standby

step "Take a data checkpoint, and then a bad load adds a file and appends to another"
skep checkpoint -data before-load
echo 5,-1.00 >".sandbox/prod/$orders/day=2026-01-02/part-2"
echo 6,-1.00 >>".sandbox/prod/$orders/day=2026-01-02/part-1"
rows prod

step "Undo the load"
skep rollback -data -auto-approve
rows prod
