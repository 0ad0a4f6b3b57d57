#include "collector/job/job_signal.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>

#include "base/capture.h"
#include "base/text.h"
#include "collector/job/process_state.h"
#include "collector/job/recipients.h"
#include "instrument/trace/environment.h"
#include "slurm/commands.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;

// In the run's folder.
constexpr const char* signalled_mark = "signalled";
constexpr const char* node_mark_prefix = "signalled-on-";
constexpr double longest_step_seconds = 30;

// The mark comes first, as the job may end at once.
std::vector<std::string> send_to(const std::vector<base::Process>& processes, const fs::path& folder,
                                 int signal) {
  std::vector<std::string> programs;
  for (const base::Process& process : processes) {
    note_signalled(folder);
    // That of a `perfcast run` inside the job.
    note_signalled(variable_of_process(process.id, trace::folder_variable));
    if (kill(process.id, signal) == 0) programs.push_back(process.name);
  }
  return programs;
}

// Returns the programs that got it. Throws Error.
std::vector<std::string> signal_by_step(const RunningJob& job, int signal) {
  const auto rows = slurm::list_slurm_jobs({"NumNodes"}, {"--jobs=" + job.outlook.slurm_job});
  if (rows.empty()) throw base::Error("Slurm does not know the job");
  const std::string& nodes = rows[0][0];
  const base::Captured step = base::capture(
      {.words = {"srun", "--jobid=" + job.outlook.slurm_job, "--overlap", "--nodes=" + nodes,
                 "--ntasks=" + nodes, "--ntasks-per-node=1", "--cpus-per-task=1", "--mem=0", "--gres=none",
                 "--mpi=none", "--export=ALL", "--job-name=perfcast-signal",
                 fs::read_symlink("/proc/self/exe"), "run", "--checkpoint-signal", sigabbrev_np(signal)},
       .environment = {{trace::folder_variable, job.folder}},
       // They describe the job's own steps.
       .hidden = {"SRUN_", "SLURM_CPU", "SLURM_MEM_", "SLURM_GPU", "SLURM_NTASKS",
                  "SLURM_NPROCS=", "SLURM_STEP", "SLURM_TRES_", "SLURM_DISTRIBUTION=", "SLURM_LABELIO="}},
      longest_step_seconds);
  if (step.status != 0 && step.out.empty())
    throw base::Error(step.timed_out ? "srun did not answer" : step.err.substr(0, step.err.find('\n')));
  return base::split(step.out, '\n');
}

}  // namespace

Delivery signal_job(const RunningJob& job, pid_t owner, int signal) {
  const ProcessTree tree(signal);
  const Recipients own = tree.recipients_below(tree.children_of(owner));
  if (own.launchers.empty()) return {send_to(own.handlers, job.folder, signal)};

  // The ranks on this node stand for those on the others, if all have one launcher.
  const Recipients tasks = tree.recipients_below(tree.tasks_of(job.folder));
  const bool is_forwarded = signal == SIGUSR1 || signal == SIGUSR2;
  const bool sees_handler =
      !own.rank_handlers.empty() || !tasks.handlers.empty() || !tasks.rank_handlers.empty();
  const bool is_in_slurm = !job.outlook.slurm_job.empty();
  if (is_forwarded && !own.would_kill_a_rank && !tasks.would_kill && sees_handler &&
      own.launchers.size() == 1) {
    std::vector<base::Process> all = own.handlers;
    all.insert(all.end(), own.launchers.begin(), own.launchers.end());
    return {send_to(all, job.folder, signal)};
  }

  Delivery delivery;
  std::vector<std::string> elsewhere;
  if (!is_in_slurm) {
    delivery.gap = "its launcher cannot pass it on safely, and the job is not Slurm's";
  } else {
    try {
      elsewhere = signal_by_step(job, signal);
    } catch (const base::Error& fault) {
      delivery.gap = fault.what();
      elsewhere = signal_tasks_here(job.folder, signal);
    }
  }
  std::vector<base::Process> here = own.handlers;
  here.insert(here.end(), own.rank_handlers.begin(), own.rank_handlers.end());
  delivery.recipients = send_to(here, job.folder, signal);
  delivery.recipients.insert(delivery.recipients.end(), elsewhere.begin(), elsewhere.end());
  return delivery;
}

std::vector<std::string> signal_tasks_here(const fs::path& folder, int signal) {
  const ProcessTree tree(signal);
  Recipients tasks = tree.recipients_below(tree.tasks_of(folder));
  tasks.handlers.insert(tasks.handlers.end(), tasks.rank_handlers.begin(), tasks.rank_handlers.end());
  // Several of Slurm's nodes may share a host.
  std::error_code unknown;
  if (tasks.handlers.empty() ||
      (!fs::create_directory(folder / (node_mark_prefix + this_host()), unknown) && !unknown))
    return {};
  return send_to(tasks.handlers, folder, signal);
}

void note_signalled(const fs::path& folder) {
  if (!folder.empty()) std::ofstream(folder / signalled_mark).flush();
}

bool was_signalled(const fs::path& folder) {
  std::error_code absent;
  return !folder.empty() && fs::exists(folder / signalled_mark, absent);
}

}  // namespace perfcast::collector
