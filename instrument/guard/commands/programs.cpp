#include "instrument/guard/commands/programs.h"

namespace perfcast::guard {
namespace {

constexpr size_t most_shown_bytes = 60;

// Anyone's solver may be called "flux" or "batch".
bool is_system_program(const std::string& path, std::initializer_list<std::string_view> names) {
  return is_one_of(last_name(path), names) &&
         is_one_of(parent_of(path), {"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin"});
}

// Whether its first word that is no option, or else an option, asks only for information.
bool only_asks(const std::vector<std::string>& words) {
  if (words.size() == 2 && is_one_of(words[1], {"--version", "-V", "--help"})) return true;
  if (!is_one_of(last_name(words[0]), {"scontrol", "sacctmgr", "systemctl"})) return false;
  const auto verb = std::find_if(words.begin() + 1, words.end(),
                                 [](const std::string& word) { return !word.starts_with('-'); });
  return verb != words.end() && is_one_of(*verb, {"sh", "sho", "show", "list", "ping", "listpids", "pidinfo",
                                                  "version", "getaddrs", "status", "is-active"});
}

std::optional<Note> kind_of(const std::string& path) {
  const std::string name = last_name(path);
  if (is_one_of(name, {"sbatch", "salloc", "qsub", "bsub", "condor_submit", "condor_submit_dag", "llsubmit",
                       "pjsub", "oarsub", "msub", "scrun"}) ||
      is_system_program(path, {"at", "batch"}))
    return Note::held_submit;
  if (is_one_of(name,
                {"scancel",   "scontrol", "sacctmgr", "strigger", "scrontab",  "qdel",  "qalter",  "qhold",
                 "qrls",      "qsig",     "qrerun",   "bkill",    "bmod",      "bstop", "bresume", "brequeue",
                 "condor_rm", "pjdel",    "oardel",   "crontab",  "systemctl", "mail",  "mailx",   "s-nail",
                 "bsd-mailx", "sendmail", "mutt",     "neomutt",  "msmtp",     "ssmtp", "swaks"}) ||
      is_system_program(path, {"wall", "lp", "lpr", "shutdown", "reboot", "poweroff"}))
    return Note::held_back;
  if (is_one_of(name, {"ssh", "scp", "sftp", "rsh", "gsissh", "pdsh", "pdcp", "clush", "sbcast", "docker",
                       "docker-compose", "podman", "nerdctl", "kubectl", "systemd-run", "pbsdsh", "pbs_tmrsh",
                       "blaunch", "qrsh"}) ||
      is_system_program(path, {"tmux", "screen", "ctr", "lxc", "incus"}))
    return Note::held_work;
  return std::nullopt;
}

bool is_mpirun(std::string_view name) { return name.starts_with("mpirun") || name.starts_with("mpiexec"); }

// Cray's, one that joins a running virtual machine, or one whose daemons a library of PBS or LSF starts and
// whose ranks would not get our agent.
bool is_mpirun_on_a_daemon(const std::string& path, const std::vector<std::string>& words) {
  const auto joins = [](const std::string& option, const std::string& value) {
    const bool replaces_agent =
        is_one_of(option, {"orte_fork_agent", "odls_base_exec_agent", "--exec-agent"});
    return is_one_of(option, {"--dvm", "--hnp", "-hnp"}) ||
           (replaces_agent && !(variable("PBS_JOBID") + variable("LSB_JOBID")).empty()) ||
           (is_one_of(option, {"-launcher", "-bootstrap"}) && is_one_of(value, {"pbs", "persist", "manual"}));
  };
  return is_mpirun(last_name(path)) && (path.find("/pals/") != std::string::npos ||
                                        std::ranges::adjacent_find(words, joins) != words.end());
}

// A later word may be a password.
std::string shown(const std::string& name, Note kind, const std::vector<std::string>& words) {
  const bool names_script = kind == Note::held_submit && words.size() == 2 && !words[1].starts_with('-');
  return names_script ? name + " " + words[1].substr(0, most_shown_bytes) : name;
}

}  // namespace

std::optional<HeldCommand> why_held_back(const std::string& path, const std::vector<std::string>& words) {
  const std::string name = last_name(path);
  if (is_mpirun_on_a_daemon(path, words) || is_one_of(name, {"aprun", "jsrun", "prun"}) ||
      is_system_program(path, {"flux"}))
    throw Refusal{name + " has a daemon start the ranks, where the guard cannot follow"};
  const std::optional<Note> kind = kind_of(path);
  if (!kind || only_asks(words)) return std::nullopt;
  return HeldCommand{*kind, shown(name, *kind, words)};
}

bool talks_to_daemons(std::string_view name) {
  return is_mpirun(name) ||
         is_one_of(name, {"srun", "orterun", "orted", "prterun", "prte", "prted", "hydra_pmi_proxy",
                          "hydra_bstrap_proxy", "scontrol", "squeue", "sinfo", "sacct", "sstat"});
}

}  // namespace perfcast::guard
