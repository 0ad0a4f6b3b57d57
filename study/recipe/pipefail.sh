# shellcheck shell=sh
# What a line from pipefail.cpp calls. Each command of a pipeline runs under a subshell, which holds its pipes
# open until it has reported the command's end. So a reader that leaves early reports before its writer does.

# DESCRIPTOR PLACE TEST STATUS. It returns the status, which keeps $? for the command.
perfcast_report() {
  # shellcheck disable=SC2064
  trap "perfcast_status=\$? perfcast_cuts=0; $3 && perfcast_cuts=1; echo $2 \$perfcast_status \$perfcast_cuts >&$1" EXIT
  return "$4"
}

# The test for a writer whose complaint nobody would see: whether it writes on, for more than a moment.
perfcast_writes_on() { read -r _ && ! timeout 0.1 cat >/dev/null; }

# PLACE STATUS OUTPUT. Python, Java, Rust and Node ignore SIGPIPE; they complain, and exit.
perfcast_met_closed_pipe() {
  case $perfcast_ended in
    *" $(($1 + 1)):1 "*) [ "$2" = 141 ] || [ "$2" -lt 128 ] ;;
    *" $(($1 + 1)):0 "*) [ "$2" = 141 ] || { [ "$2" -lt 128 ] && grep -qsE 'Broken ?[Pp]ipe|EPIPE' "$3"; } ;;
    *) false ;;
  esac
}

# OUTPUT COMMANDS PLACES-WHERE-1-IS-AN-ANSWER. It reads the reports, and gives the status of the first failure.
perfcast_judge() {
  perfcast_ended=' ' perfcast_failure=0 perfcast_left=$2
  while IFS=' ' read -r perfcast_place perfcast_status perfcast_cuts; do
    perfcast_left=$((perfcast_left - 1))
    case "$perfcast_failure:$perfcast_status: $3 " in
      0:0:* | 0:1:*" $perfcast_place "*) ;;
      0:*) perfcast_met_closed_pipe "$perfcast_place" "$perfcast_status" "$1" || perfcast_failure=$perfcast_status ;;
    esac
    perfcast_ended="$perfcast_ended$perfcast_place:$perfcast_cuts "
  done
  [ "$perfcast_failure" != 0 ] || [ "$perfcast_left" = 0 ] || return 137 # A subshell was killed.
  return "$perfcast_failure"
}
