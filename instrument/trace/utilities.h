// The commands of a script that are not its work, by their names. The guard and Perfcast must agree on them.
#pragma once

#include <string_view>

namespace perfcast::trace {

// The list has a space on both sides of each name. The runtime calls it too, so it allocates nothing.
inline bool is_listed(std::string_view name, std::string_view list) {
  for (size_t at = 0; !name.empty() && (at = list.find(name, at + 1)) != std::string_view::npos;) {
    if (list[at - 1] == ' ' && at + name.size() < list.size() && list[at + name.size()] == ' ') return true;
  }
  return false;
}

inline bool is_shell(std::string_view name) {
  return is_listed(name, " sh bash dash zsh ksh csh tcsh fish ");
}

// Their status 1 is an answer.
inline bool is_predicate(std::string_view name) {
  return is_listed(
      name, " grep egrep fgrep zgrep rg test [ cmp diff which pgrep pidof expr mountpoint tty printenv ");
}

// After the work, these may find nothing to do.
inline bool cleans_up(std::string_view name) { return is_listed(name, " rm rmdir kill pkill killall "); }

// Libraries call these to look for others. Where a job's own build fails, so does its next step.
inline bool builds(std::string_view name) {
  return name.starts_with("ld-") || is_listed(name, " cc c++ gcc g++ cc1 cc1plus collect2 ld objdump ");
}

// Scripts and libraries try these and carry on.
inline bool is_chore(std::string_view name) {
  return is_predicate(name) || cleans_up(name) || builds(name) ||
         is_listed(
             name,
             " true false echo printf date hostname uname id whoami getent ls stat file find cat head tail "
             "tee wc sed awk cut tr readlink realpath dirname basename mkdir ln touch chmod ps tput stty git "
             "ldd ldconfig lscpu lspci lsb_release nvidia-smi rocm-smi nvidia-modprobe pkg-config dpkg "
             "dpkg-query rpm ping mesg ");
}

// A job may depend on these, but none is one of its steps.
inline bool is_utility(std::string_view name) {
  return is_chore(name) ||
         is_listed(name,
                   " cp mv sort uniq paste seq bc mktemp nproc du df free sync gzip tar envsubst logger ts "
                   "scontrol squeue sinfo sacct sstat lmod modulecmd modulecmd.tcl ");
}

// It runs the command that follows, once.
inline bool is_wrapper(std::string_view name) {
  return is_listed(name, " env nice nohup stdbuf taskset numactl time timeout ");
}

}  // namespace perfcast::trace
