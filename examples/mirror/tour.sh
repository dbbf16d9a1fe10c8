#!/bin/sh
# Mirrors a database, takes a sync back, fails over and returns, in a temporary copy of this folder.
# Usage: tour.sh, with skep on the PATH; or tour.sh FULL_PATH_OF_SKEP
set -eu

binary=${1:-skep}
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R "$(dirname "$0")/main.hcl" "$(dirname "$0")/dr" "$copy"
cd "$copy"

skep() { command "$binary" "$@"; }
orders=warehouse/sales.db/orders
load() { mkdir -p ".sandbox/$1/$orders/day=$2" && echo "$3" >".sandbox/$1/$orders/day=$2/part-$4"; }
rows() { echo "Rows on $1:" $(cat ".sandbox/$1/$orders"/*/*); }

echo "=== Make the source, and mirror it"
load prod 2026-01-01 1,19.90 0
skep apply -auto-approve
skep -chdir=dr run mirror.dr
rows dr

echo "=== A bad load reaches the mirror, and a rollback returns to the sync before"
load prod 2026-01-01 1,-1.00 0
skep -chdir=dr run mirror.dr
rows dr
skep -chdir=dr rollback -auto-approve
rows dr

echo "=== The source goes down: let the mirror go, and adopt its tables"
mv .sandbox/prod .sandbox/down
rm dr/mirror.hcl
skep -chdir=dr apply -auto-approve
skep -chdir=dr import sales
load dr 2026-01-01 2,5.00 1

echo "=== The source returns: mirror the tables back"
mv .sandbox/down .sandbox/prod
cat >dr/back.hcl <<'HCL'
mirror "back" {
  from      = cluster.dr
  to        = cluster.prod
  databases = ["sales"]
  strategy  = "copy"
  sync      = true
}
HCL
skep -chdir=dr run -allow=overwrite mirror.back
rows prod
