#!/usr/bin/env bash
# Perfcast's main job on pagerank, as a user would do it. The argument is a folder to work in.
set -euo pipefail
export LC_ALL=C
workloads=$(realpath "$(dirname "$0")/..")
mkdir -p "$1"
cd "$1"
export PERFCAST_STORE=$PWD/store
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

step 'Instrument: build pagerank with perfcast-c++'
cmake -S "$workloads" -B instrumented -DCMAKE_CXX_COMPILER=perfcast-c++ -DPERFCAST_WITH_CUDA=OFF > /dev/null
cmake --build instrumented --target pagerank --parallel 2 --clean-first > /dev/null

pagerank_on "$most_ranks" 400000 2000
large=("${job[@]}")
step "Forecast a first run, with no training: perfcast predict -- ${large[*]}"
perfcast predict -- "${large[@]}"

step 'Run it to the end'
perfcast run --app pagerank-large -- "${large[@]}" > runs.log 2>&1
measured=$(perfcast show --json | number seconds)
printf 'measured %.1fs\n' "$measured"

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

step 'Probe the large job again, now with the model'
said=$(perfcast predict pagerank --json -- "${large[@]}")
printf 'predicted %.1fs (90%%: %.1fs to %.1fs), from a probe of %.1fs; measured %.1fs\n' "$(number seconds <<< "$said")" \
  "$(number low <<< "$said")" "$(number high <<< "$said")" "$(number probe_seconds <<< "$said")" "$measured"
printf '\nThe runs and the model stay in %s.\n' "$PERFCAST_STORE"
