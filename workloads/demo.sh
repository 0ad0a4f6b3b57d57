#!/usr/bin/env bash
# Perfcast's main job, as a user would do it. The argument is a folder to work in.
set -euo pipefail
export LC_ALL=C
workloads=$(realpath "$(dirname "$0")")
mkdir -p "$1"
cd "$1"
export PERFCAST_STORE=$PWD/store XDG_CACHE_HOME=$PWD/store/cache
rm -rf store
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
most_ranks=$(($(nproc) > 1 ? 2 : 1))

step() { printf '\n== %s\n' "$*"; }

# One line on a terminal, and a few in a log.
progress() {
  local bar
  printf -v bar '%*s' "$1" ''
  if [[ -t 2 ]]; then
    printf '\r[%-*s] %d/%d' "$2" "${bar// /#}" "$1" "$2"
    (($1 < $2)) || echo
  elif (($1 % 9 == 0)); then
    printf '[%-*s] %d/%d\n' "$2" "${bar// /#}" "$1" "$2"
  fi >&2
}

# Sets `job` to the command for RANKS, VERTICES and ITERATIONS.
pagerank_on() {
  job=(mpirun -np "$1" instrumented/bin/pagerank --vertices "$2" --degree 10 --tolerance 0 --max-iterations "$3")
}

number() { sed -n "s/^  \"$1\": \([^,]*\),*$/\1/p"; }

step 'Instrument: perfcast-c++ -std=c++20 -O2 heat.cpp -o heat'
perfcast-c++ -std=c++20 -O2 "$workloads/heat/heat.cpp" -o heat

step 'Forecast a first run, with no training: perfcast predict -- ./heat 600 40000'
perfcast predict -- ./heat 600 40000

step 'Run it to the end: perfcast run --eta -- ./heat 600 40000'
perfcast run --eta -- ./heat 600 40000 > runs.log
printf 'measured %.1fs\n' "$(perfcast show --json | number seconds)"

step 'Second act, a model. Build pagerank, an MPI program, with perfcast-c++'
cmake -S "$workloads" -B instrumented -DCMAKE_CXX_COMPILER=perfcast-c++ -DPERFCAST_WITH_CUDA=OFF > /dev/null
cmake --build instrumented --target pagerank --parallel 2 --clean-first > /dev/null

step 'Record 36 short runs: perfcast run -- mpirun -np RANKS pagerank ...'
for run in $(seq 36); do
  pagerank_on $((1 + run % most_ranks)) $((40000 + run * 7 % 36 * 4000)) $((40 + run * 11 % 36 * 5))
  perfcast run -- "${job[@]}" > runs.log 2>&1 || { cat runs.log >&2; exit 1; }
  progress "$run" 36
done

step 'Show the last one: perfcast show'
perfcast show

step 'Train: perfcast train pagerank'
perfcast train pagerank

pagerank_on "$most_ranks" 400000 2000
step "Forecast a larger job with the model: perfcast predict -- ${job[*]}"
perfcast predict -- "${job[@]}"
perfcast run -- "${job[@]}" > runs.log 2>&1
printf 'measured %.1fs\n' "$(perfcast show --json | number seconds)"

step 'The score so far: perfcast models'
perfcast models
printf '\nThe runs and the model stay in %s.\n' "$PERFCAST_STORE"
