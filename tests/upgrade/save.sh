#!/usr/bin/env bash
# Saves a file of each format as the programs on the PATH write it, and their answers to questions.txt.
#   PATH=RELEASE/bin:$PATH tests/upgrade/save.sh tests/upgrade/VERSION
set -euo pipefail
here=$(dirname "$(realpath "$0")")

# Files record their folder and their host, so both get a neutral name.
if [[ $# == 1 ]]; then
  mkdir -p "$1"
  exec unshare -rum "$here/save.sh" "$(realpath "$1")" inside
fi
hostname node1
mount --bind "$1" /srv
cd /srv
export PERFCAST_STORE=store PERFCAST_MACHINE=first PERFCAST_COUNTERS=none
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1

# table FACTOR SIZE...
table() {
  echo n,layout,time
  for n in "${@:2}"; do awk "BEGIN { print \"$n,rows,\" $1 * $n / 10; print \"$n,blocks,\" $1 * $n / 7 }"; done
}
table 1 10 20 30 40 50 60 | perfcast import heat -
perfcast train heat
table 3 15 45 | perfcast import heat - --machine second
perfcast train heat --machine second --from heat@first
table 2 25 35 55 | perfcast import heat -
printf 'n,layout,time\n007,rows,\n' | perfcast import heat -

cat > study.toml <<'TOML'
app = "square"
command = "test {x} != 3 && echo value $(({x} * {x}))"
parameters = { x = [1, 2, 3, 4] }
objective = { pattern = 'value ([0-9]+)' }
TOML
perfcast sweep study.toml --runs 3

cp "$here/steps.c" .
perfcast-cc -O1 -ffile-compilation-dir=. -S -emit-llvm steps.c
rm steps.c

cp "$here/../forecast/probe_programs/sleeper.c" .
perfcast-mpicc -O1 -DWITH_MPI sleeper.c -o sleeper
perfcast run --param steps=9 -- mpirun -np 2 ./sleeper 9 5
perfcast runs
perfcast run --param steps=17 -- mpirun -np 2 ./sleeper 17 5
sed -i 's/"owner":"[^"]*"/"owner":"gone"/' store/incoming/*/run.json
rm sleeper sleeper.c

awk 'BEGIN { for (i = 1; i <= 240; i++) print i, 900 * i, 0, 100 * (1 + i % 3) + i % 7, 4, -1, -1, 4, 3600, -1, 1, i % 3, 1, 1, 1, 1, -1, -1 }' |
  perfcast jobs train - --out jobs.model
pagerank --vertices 50 --degree 3 --tolerance 0 --max-iterations 5 --checkpoint checkpoint --checkpoint-every 4
splz build --vertices 100 --out roads.splz
find . -type d -empty -delete

# Asking changes the store, so it happens in a copy.
copy=$(mktemp -d)
passing='.trials[]?.output, .tree_seconds, .distance_seconds, .seconds_per_iteration, .checkpoint_seconds'
cp -r . "$copy"
(cd "$copy" && grep -v '^#' "$here/questions.txt" | while read -r question; do
  bash -c "$question" < /dev/null | jq -c --arg question "$question" "{\$question, answer: del($passing)}"
done) > answers.jsonl
rm -r "$copy"
