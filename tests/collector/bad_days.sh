#!/usr/bin/env bash
# Gives each command that writes a bad day, in the current folder, with the perfcast on the PATH. After each,
# the store must open, hold all that was acknowledged and nothing twice, and the command must work again.
#   bad_days.sh kills N      until N kills have hit a command, each at a random moment
#   bad_days.sh full K...    with K pages free on the disk; run it under `unshare -rm`
#   bad_days.sh writers N    N commands at once
set -u
export PERFCAST_STORE=disk/store PERFCAST_MACHINE=here LC_ALL=C
RANDOM=1
rows=300 round=0 hits=0 mode=calm
declare -A takes_us
mkdir disk
: > acknowledged

fail() {
  echo "$writer, round $round: $*" >&2
  cat err >&2
  exit 1
}
must() { "$@" > out 2> err || fail "failed: $*"; }
table() { seq "$1" | awk 'BEGIN { print "n,time" } { print $1 "," $1 / 10 }'; }

# has APP COUNT...: the app has one of these numbers of runs.
has() {
  must perfcast runs "$1" --json
  local count
  count=$(grep -c '"id"' out)
  [[ " ${*:2} " == *" $count "* ]] || fail "$1 has $count runs, not ${*:2}"
}

# Succeeds if the command did. A calm round measures how long it takes.
attempt() {
  local start=${EPOCHREALTIME/./} status delay
  case $mode in
    calm)
      must "$@"
      takes_us[$writer]=$((${EPOCHREALTIME/./} - start))
      return
      ;;
    kills)
      delay=$((takes_us[$writer] * (300 + RANDOM % 800) / 1000))
      (timeout -s KILL "${delay}e-6" "$@" > out 2> err; exit $?) 2> /dev/null
      status=$?
      ((status == 0 || status == 137)) || fail "it exited with $status"
      ((status == 137)) || takes_us[$writer]=$((takes_us[$writer] * 9 / 10))
      ;;
    full)
      cat /dev/zero > disk/filler 2> /dev/null
      truncate -s "-$((4096 * free_pages))" disk/filler
      "$@" > out 2> err
      status=$?
      rm disk/filler
      ((status <= 1)) || fail "it exited with $status"
      ((status == 0)) || grep -q '^error: ' err || fail 'it failed without a word'
      ;;
  esac
  ((status == 0)) || ((++hits))
  return "$status"
}

write_run() {
  if attempt perfcast run --app job --param "i=$round" -- true && ! grep -q recorded err; then
    echo "i=$round" >> acknowledged
  fi
}

write_take_in() {
  for i in a b c; do
    must perfcast run --app job --param "i=$round$i" -- true
    echo "i=$round$i" >> acknowledged
  done
  attempt perfcast runs job
}

write_import() {
  if attempt perfcast import "imported$round" rows.csv; then has "imported$round" $rows; else has "imported$round" 0 $rows; fi
  must perfcast import "imported$round" rows.csv
  has "imported$round" $rows
}

write_delete() {
  must perfcast import doomed rows.csv
  if ! attempt perfcast delete --app doomed --yes; then
    has doomed 0 $rows
    ! grep -q '"id"' out || must perfcast delete --app doomed --yes
  fi
  has doomed 0
}

write_merge() {
  rm -rf other
  must perfcast import "merged$round" rows.csv --store other
  must perfcast run --app "merged$round" --store other -- true
  if attempt perfcast merge other; then has "merged$round" $((rows + 1)); else has "merged$round" 0 $((rows + 1)); fi
  must perfcast merge other
  has "merged$round" $((rows + 1))
}

write_train() {
  attempt perfcast train small --out disk/small.model
  must perfcast predict small --param n=5
  must perfcast predict disk/small.model --param n=5
}

write_sweep() {
  printf 'app = "swept%s"\ncommand = "true {x}"\nparameters = { x = [1, 2] }\n' "$round" > study.toml
  attempt perfcast sweep study.toml
  mv err warnings
  must perfcast sweep study.toml --json
  [[ $(grep -c '"status": "ok"' out) == 2 ]] || fail "the study lacks a trial: $(< out)"
  if grep -q recorded warnings; then return; fi # It has said that a run found no room.
  must perfcast runs "swept$round"
  for x in 1 2; do grep -q " ok .* x=$x$" out || fail "the run of x=$x is lost"; done
}

write_jobs() {
  attempt perfcast jobs train log.swf --out disk/jobs.model
  must perfcast jobs predict disk/jobs.model --user 1 --procs 4 --request 1h
}

write_report() {
  attempt perfcast report small -o disk/report.html
  grep -q '</html>' disk/report.html || fail 'the report is cut'
}

writers=(run take_in import delete merge train sweep jobs report)
one_round() {
  ((++round))
  for writer in "${writers[@]}"; do "write_$writer"; done
}

check_runs() {
  has small 12
  must perfcast runs job
  local lost doubled
  lost=$(awk '$6 == "ok" { print $NF }' out | grep -vxFf - acknowledged)
  doubled=$(awk '{ print $NF }' out | sort | uniq -d)
  [[ -z $lost$doubled ]] || fail "lost: $lost; doubled: $doubled"
}

# at_once I: one of the writers, whose result stays until all have ended.
at_once() {
  case $(($1 % 8)) in
    0) perfcast import shared rows.csv ;;
    1) perfcast import "own$1" rows.csv ;;
    2) perfcast merge other ;;
    3) perfcast import "doomed$1" rows.csv && perfcast delete --app "doomed$1" --yes ;;
    4) perfcast train small ;;
    *) perfcast run --app job --param "i=$1" -- true && echo "i=$1" >> acknowledged && perfcast runs job ;;
  esac > /dev/null 2>> troubles || echo "writer $1 failed" >> troubles
}

writer=$1
if [[ $1 == full ]]; then mount -t tmpfs -o size=8m none disk || exit 77; fi
table $rows > rows.csv
table 12 > small.csv
awk 'BEGIN { for (i = 1; i <= 120; i++) print i, 900 * i, 0, 100 + i % 7, 4, -1, -1, 4, 3600, -1, 1, i % 3, 1, 1, 1, 1, -1, -1 }' > log.swf
must perfcast import small small.csv
case $1 in
  kills)
    one_round
    mode=kills
    while ((hits < $2)); do one_round; done
    echo "$hits kills in $(((round - 1) * ${#writers[@]})) commands"
    ;;
  full)
    one_round
    mode=full
    for free_pages in "${@:2}"; do one_round; done
    echo "$hits of $(((round - 1) * ${#writers[@]})) commands ran out of room"
    ;;
  writers)
    must perfcast import merged rows.csv --store other
    for i in $(seq "$2"); do at_once "$i" & done
    wait
    ! grep -v -e 'too few' -e 'waiting for' troubles >&2 || fail 'some had trouble'
    for app in shared merged $(seq -f 'own%g' 1 8 "$2"); do has "$app" $rows; done
    for app in $(seq -f 'doomed%g' 3 8 "$2"); do has "$app" 0; done
    must perfcast predict small --param n=5
    echo "$2 writers at once"
    ;;
esac
check_runs
echo 'nothing lost, nothing doubled'
