# shellcheck shell=bash
# What the scripts of the cluster's tests share. A command in ./bin stands in for Slurm's own.
set -e
ACCOUNT=t$(pwd | cksum | cut -d ' ' -f 1)
export ACCOUNT SBATCH_ACCOUNT=$ACCOUNT SLURM_ACCOUNT=$ACCOUNT XDG_STATE_HOME=$PWD/state PATH=$PWD/bin:$PATH
export OMP_NUM_THREADS=1 OMPI_MCA_mpi_yield_when_idle=1
mkdir -p bin
trap 'jobs -p | xargs -r kill -KILL 2> /dev/null || true' EXIT

# Waits for a shell line to succeed.
await() {
  for _ in {1..600}; do
    if eval "$1"; then return; fi
    sleep 0.2
  done
  echo "gave up waiting for: $1" >&2
  return 1
}

# Unlike `! COMMAND`, this ends the script where the command succeeds.
fails() { ! "$@"; }

# Lists a field of this test's jobs, oldest first.
mine() { /usr/bin/squeue --noheader --states=all --account="$ACCOUNT" --sort=i --Format="$1:0" "${@:2}"; }

# Makes the command act as with a controller that is down, while the file `outage` exists.
with_outages() {
  sed 's/^ClusterName=.*/&\nSlurmctldPort=17999\nMessageTimeout=1/' "$SLURM_CONF" > outage.conf
  cat > "bin/$1" << SCRIPT
#!/bin/sh
[ ! -e '$PWD/outage' ] || export SLURM_CONF='$PWD/outage.conf'
exec /usr/bin/$1 "\$@"
SCRIPT
  chmod +x "bin/$1"
}

# Makes the controller describe itself as 24.11.5 does, with the soft-limit flag while the file `flag` exists.
# All else stays real. Each update is noted in `updates`, with whether the journal had it by then.
as_version_24_11() {
  touch flag updates
  cat > bin/scontrol << 'SCRIPT'
#!/bin/sh
if [ "$*" = 'show config' ]; then
  [ ! -e flag ] || flag=time_min_as_soft_limit,
  text=$(/usr/bin/scontrol show config) || exit
  echo "$text" | sed "s/^\(SLURM_VERSION *= \).*/\124.11.5/; s/^SchedulerParameters *= /&$flag/"
  exit
fi
if [ "$1" = update ]; then
  first=${2#JobId=}
  grep -qF "\"id\": \"${first%%,*}" state/perfcast/journal.json && echo "journalled $*" || echo "unjournalled $*"
fi >> updates
exec /usr/bin/scontrol "$@"
SCRIPT
  chmod +x bin/scontrol
}

# Makes sacct tell of 60 jobs of this user that asked for two hours and ran for ten minutes.
with_history() {
  local job start
  echo 'JobID|User|Partition|QOS|Submit|Eligible|Start|End|Elapsed|Timelimit|NCPUS|NNodes|AllocTRES|State|JobName' > log
  for job in {1..60}; do
    start=$((EPOCHSECONDS - 86400 + job * 1000))
    echo "$job|$(id -un)|main||$start|$start|$start|$((start + 600))|00:10:00|02:00:00|1|1|cpu=1,node=1|COMPLETED|wrap"
  done >> log
  printf '#!/bin/sh\ncat log\n' > bin/sacct
  chmod +x bin/sacct
}

# Submits a job that asks for two hours and does not start, and prints its id.
pending() { sbatch --parsable --begin=now+1hour --time=2:00:00 --output=/dev/null "$@" --wrap=true; }
time_min() { /usr/bin/squeue --noheader --jobs="$1" --array --Format=MinTime:0 | sort -u | xargs; }
# Run it in the background or in a subshell.
serve() { exec perfcast jobs serve --account "$ACCOUNT" --interval 0.2 "$@"; }

# Hides the jobs of other tests, from which the model would learn.
alone() {
  printf '#!/bin/sh\nexec /usr/bin/squeue --account=%s "$@"\n' "$ACCOUNT" > bin/squeue
  chmod +x bin/squeue
}

# Prints Python expressions of `said`, the JSON on the standard input, on a line each.
pick() { /usr/bin/python3 -S -c "import json, sys; said = json.load(sys.stdin); print($1, sep='\n')"; }
field() { pick "said['$1']"; }
