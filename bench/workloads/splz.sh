#!/usr/bin/env bash
# splz on real maps: its distances, its size and its speed. DATA holds rome99.gr.xz and luxembourg.gr.xz.
#   bench/workloads/splz.sh build DATA WORK
set -euo pipefail
splz=${1:?give the build, data and work folders}/bin/splz data=$2 work=$3
mkdir -p "$work"

for map in rome99 luxembourg; do
  "$splz" build "$data/$map.gr.xz" --out "$work/$map.splz" --threads 1
  "$splz" query "$work/$map.splz" --source 1 --json
  "$splz" bench "$work/$map.splz"
done
"$splz" check "$work/rome99.splz" --all
"$splz" check "$work/luxembourg.splz" --sources 100
