#include "slurm/sbatch_table.h"

#include <algorithm>
#include <array>

namespace perfcast::slurm {
namespace {

using enum OptionValue;

// clang-format off
constexpr auto known_options = std::to_array<KnownOption>({
    {"account", 'A'}, {"acctg-freq"}, {"array", 'a'}, {"batch"}, {"bb"}, {"bbf"}, {"begin", 'b'},
    {"chdir", 'D'}, {"cluster-constraint"}, {"clusters", 'M'}, {"comment"},
    {"consolidate-segments", 0, none}, {"constraint", 'C'}, {"container"}, {"container-id"},
    {"contiguous", 0, none}, {"core-spec", 'S'}, {"cores-per-socket"}, {"cpu-freq"}, {"cpus-per-gpu"},
    {"cpus-per-task", 'c'}, {"deadline"}, {"delay-boot"}, {"dependency", 'd'}, {"distribution", 'm'},
    {"error", 'e'}, {"exclude", 'x'}, {"exclusive", 0, optional}, {"export"}, {"export-file"},
    {"external", 0, none}, {"extra"}, {"extra-node-info", 'B'}, {"get-user-env", 0, optional}, {"gid"},
    {"gpu-bind"}, {"gpu-freq"}, {"gpus", 'G'}, {"gpus-per-node"}, {"gpus-per-socket"}, {"gpus-per-task"},
    {"gres"}, {"gres-flags"}, {"help", 'h', none}, {"hint"}, {"hold", 'H', none}, {"ignore-pbs", 0, none},
    {"input", 'i'}, {"job-name", 'J'}, {"kill-on-invalid-dep"}, {"licenses", 'L'}, {"mail-type"},
    {"mail-user"}, {"mcs-label"}, {"mem"}, {"mem-bind"}, {"mem-per-cpu"}, {"mem-per-gpu"}, {"mem-update"},
    {"mincpus"}, {"network"}, {"nice", 0, optional}, {"no-kill", 'k', optional}, {"no-requeue", 0, none},
    {"nodefile", 'F'}, {"nodelist", 'w'}, {"nodes", 'N'}, {"ntasks", 'n'}, {"ntasks-per-core"},
    {"ntasks-per-gpu"}, {"ntasks-per-node"}, {"ntasks-per-socket"}, {"oom-kill-step", 0, optional},
    {"open-mode"}, {"output", 'o'}, {"overcommit", 'O', none}, {"oversubscribe", 's', none},
    {"parsable", 0, none}, {"partition", 'p'}, {"power"}, {"prefer"}, {"priority"}, {"profile"},
    {"propagate", 0, optional}, {"qos", 'q'}, {"quiet", 'Q', none}, {"reboot", 0, none},
    {"requeue", 0, optional}, {"reservation"}, {"resources"}, {"resv-ports", 0, optional}, {"runtime"},
    {"segment"}, {"signal"}, {"sockets-per-node"}, {"spread-job", 0, none}, {"spread-segments", 0, none},
    {"stepmgr", 0, none}, {"switches"}, {"test-only", 0, none}, {"thread-spec"}, {"threads-per-core"},
    {"time", 't'}, {"time-min"}, {"tmp"}, {"tres-bind"}, {"tres-per-task"}, {"uid"}, {"usage", 0, none},
    {"use-min-nodes", 0, none}, {"verbose", 'v', none}, {"version", 'V', none}, {"wait", 'W', none},
    {"wait-all-nodes"}, {"wckey"}, {"wrap"},
});

constexpr auto known_variables = std::to_array<OptionVariable>({
    {"SBATCH_IGNORE_PBS", "ignore-pbs"}, {"SBATCH_ACCOUNT", "account"}, {"SBATCH_ARRAY_INX", "array"},
    {"SBATCH_ACCTG_FREQ", "acctg-freq"}, {"SBATCH_BATCH", "batch"}, {"SBATCH_BURST_BUFFER", "bb"},
    {"SBATCH_CLUSTER_CONSTRAINT", "cluster-constraint"}, {"SBATCH_CLUSTERS", "clusters"},
    {"SLURM_CLUSTERS", "clusters"}, {"SBATCH_CONSOLIDATE_SEGMENTS", "consolidate-segments"},
    {"SBATCH_CONTAINER", "container"}, {"SBATCH_CONTAINER_ID", "container-id"},
    {"SBATCH_RUNTIME", "runtime"}, {"SBATCH_CONSTRAINT", "constraint"}, {"SBATCH_CORE_SPEC", "core-spec"},
    {"SBATCH_CPU_FREQ_REQ", "cpu-freq"}, {"SBATCH_CPUS_PER_GPU", "cpus-per-gpu"},
    {"SBATCH_DELAY_BOOT", "delay-boot"}, {"SBATCH_DISTRIBUTION", "distribution"},
    {"SBATCH_EXCLUSIVE", "exclusive"}, {"SBATCH_EXPORT", "export"}, {"SBATCH_GET_USER_ENV", "get-user-env"},
    {"SBATCH_GRES", "gres"}, {"SBATCH_GRES_FLAGS", "gres-flags"}, {"SBATCH_GPUS", "gpus"},
    {"SBATCH_GPU_BIND", "gpu-bind"}, {"SBATCH_GPU_FREQ", "gpu-freq"},
    {"SBATCH_GPUS_PER_NODE", "gpus-per-node"}, {"SBATCH_GPUS_PER_SOCKET", "gpus-per-socket"},
    {"SBATCH_GPUS_PER_TASK", "gpus-per-task"}, {"SLURM_HINT", "hint"}, {"SBATCH_HINT", "hint"},
    {"SBATCH_JOB_NAME", "job-name"}, {"SBATCH_MEM_BIND", "mem-bind"}, {"SBATCH_MEM_PER_CPU", "mem-per-cpu"},
    {"SBATCH_MEM_PER_GPU", "mem-per-gpu"}, {"SBATCH_MEM_PER_NODE", "mem"}, {"SBATCH_NETWORK", "network"},
    {"SBATCH_NO_KILL", "no-kill"}, {"SBATCH_NO_REQUEUE", "no-requeue"}, {"SBATCH_OPEN_MODE", "open-mode"},
    {"SBATCH_OVERCOMMIT", "overcommit"}, {"SBATCH_PARTITION", "partition"}, {"SBATCH_POWER", "power"},
    {"SBATCH_PROFILE", "profile"}, {"SBATCH_QOS", "qos"}, {"SBATCH_REQUEUE", "requeue"},
    {"SBATCH_RESERVATION", "reservation"}, {"SBATCH_SEGMENT_SIZE", "segment"}, {"SBATCH_SIGNAL", "signal"},
    {"SBATCH_SPREAD_JOB", "spread-job"}, {"SBATCH_SPREAD_SEGMENTS", "spread-segments"},
    {"SBATCH_THREAD_SPEC", "thread-spec"}, {"SBATCH_THREADS_PER_CORE", "threads-per-core"},
    {"SBATCH_TIMELIMIT", "time"}, {"SBATCH_TRES_BIND", "tres-bind"},
    {"SBATCH_TRES_PER_TASK", "tres-per-task"}, {"SBATCH_USE_MIN_NODES", "use-min-nodes"},
    {"SBATCH_WAIT", "wait"}, {"SBATCH_WAIT_ALL_NODES", "wait-all-nodes"}, {"SBATCH_WCKEY", "wckey"},
    {"SBATCH_ERROR", "error"}, {"SBATCH_INPUT", "input"}, {"SBATCH_OUTPUT", "output"},
});
// clang-format on

}  // namespace

std::vector<KnownOption> options_starting(std::string_view name) {
  if (name == "cluster") name = "clusters";
  if (name.starts_with("ta") && std::string_view("tasks-per-node").starts_with(name))
    name = "ntasks-per-node";
  std::vector<KnownOption> found;
  for (const KnownOption& option : known_options) {
    if (option.name == name) return {option};
    if (option.name.starts_with(name)) found.push_back(option);
  }
  return found;
}

const KnownOption* option_of_letter(char letter) {
  const auto* found = std::ranges::find(known_options, letter, &KnownOption::letter);
  return letter == 0 || found == known_options.end() ? nullptr : found;
}

std::span<const OptionVariable> option_variables() { return known_variables; }

}  // namespace perfcast::slurm
