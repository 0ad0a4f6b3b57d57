#include "study/runners/local.h"

#include <fmt/format.h>
#include <sched.h>
#include <sys/wait.h>

#include <algorithm>
#include <fstream>
#include <span>

#include "base/cores.h"
#include "base/process.h"
#include "base/stop_signals.h"
#include "base/text.h"

namespace perfcast::study {
namespace {

namespace fs = std::filesystem;

// The threads of one core lie side by side, so that a slot gets whole cores.
std::vector<int> cores_in_order() {
  std::multimap<int, int> by_first_thread;
  for (const int cpu : base::allowed_cores()) {
    int first = cpu;
    std::ifstream(fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu)) >> first;
    by_first_thread.emplace(first, cpu);
  }
  std::vector<int> cores;
  for (const auto& [first, cpu] : by_first_thread) cores.push_back(cpu);
  return cores;
}

std::vector<std::string> visible_gpus() {
  if (const char* list = std::getenv("CUDA_VISIBLE_DEVICES")) return base::split(list, ',');
  std::vector<std::string> gpus;
  std::error_code absent;
  for (auto gpu = fs::directory_iterator("/proc/driver/nvidia/gpus", absent); gpu != fs::directory_iterator();
       ++gpu)
    gpus.push_back(std::to_string(gpus.size()));
  return gpus;
}

// Equal shares, so that trials can be compared. With too few to go round, slots have one in common.
template <typename T>
std::span<const T> share_of(const std::vector<T>& all, size_t slot, size_t slots) {
  const size_t each = std::max<size_t>(all.size() / slots, 1);
  return std::span(all).subspan(slot * each % all.size(), each);
}

// A child inherits the cores of the thread that starts it.
class Confinement {
 public:
  explicit Confinement(std::span<const int> cores) {
    sched_getaffinity(0, sizeof before_, &before_);
    cpu_set_t chosen{};
    for (const int cpu : cores) CPU_SET(cpu, &chosen);
    sched_setaffinity(0, sizeof chosen, &chosen);
  }
  ~Confinement() { sched_setaffinity(0, sizeof before_, &before_); }
  Confinement(const Confinement&) = delete;
  Confinement& operator=(const Confinement&) = delete;

 private:
  cpu_set_t before_{};
};

}  // namespace

LocalRunner::LocalRunner(const Journal& journal, size_t slots, const base::Warn& warn)
    : journal_(journal), slots_(slots), cores_(cores_in_order()), gpus_(visible_gpus()) {
  if (slots > cores_.size())
    warn(fmt::format("{} trials at once share {} cores, so they slow each other", slots, cores_.size()));
  if (!gpus_.empty() && slots > gpus_.size())
    warn(fmt::format("{} trials at once share {} GPUs, so they may slow each other", slots, gpus_.size()));
}

LocalRunner::~LocalRunner() { stop_workers(); }

void LocalRunner::stop_workers() {
  for (const auto& [slot, worker] : workers_) kill(worker.process, SIGTERM);
  for (const auto& [slot, worker] : workers_) waitpid(worker.process, nullptr, 0);
  workers_.clear();
}

void LocalRunner::start(const Order& order) {
  Slot slot{.shared = slots_ > 1};
  while (workers_.contains(slot.index)) ++slot.index;
  if (slot.index == slots_used_) {
    journal_.clear(slot);
    ++slots_used_;
  }
  base::Command command{.words = {"/proc/self/exe", "trial", journal_.assign(order, slot)},
                        .signal_at_our_death = SIGTERM};
  if (slot.shared) {
    // Open MPI would bind every trial's ranks to the node's first cores.
    command.environment = {{"OMPI_MCA_hwloc_base_binding_policy", "none"},
                           {"PRTE_MCA_hwloc_default_binding_policy", "none"}};
    if (!gpus_.empty())
      command.environment["CUDA_VISIBLE_DEVICES"] =
          fmt::to_string(fmt::join(share_of(gpus_, slot.index, slots_), ","));
  }
  command.environment.merge(journal_.secrets_for(order));
  if (!signals_) signals_.emplace(base::signals_of_parent({SIGHUP, SIGINT, SIGTERM}));
  const Confinement confinement(share_of(cores_, slot.index, slots_));
  const pid_t process = base::start(command, signals_->original_mask());
  workers_[slot.index] = {process, order};
}

Outcome LocalRunner::outcome_of(const Worker& worker, int wait_status) const {
  const fs::path folder = journal_.folder_of(worker.order.number);
  if (auto outcome = read_outcome(folder)) return *outcome;
  if (!WIFSIGNALED(wait_status))
    throw base::Error(fmt::format("trial {} could not be carried out", worker.order.number),
                      "mend that, and the same command resumes the study");
  const int signal = WTERMSIG(wait_status);
  if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP) throw base::Interrupted(signal);
  Outcome outcome{.order = worker.order,
                  .verdict = Verdict::cancelled,
                  .detail = fmt::format("it was killed by signal {}", signal)};
  write_outcome(folder, outcome);
  return outcome;
}

Outcome LocalRunner::next() {
  while (true) {
    for (const auto& [slot, worker] : workers_) {
      int status = 0;
      if (waitpid(worker.process, &status, WNOHANG) <= 0) continue;
      Outcome outcome = outcome_of(workers_.extract(slot).mapped(), status);
      if (workers_.empty()) signals_.reset();
      return outcome;
    }
    if (const int signal = base::take_signal(signals_->held()); signal > 0 && signal != SIGCHLD) {
      stop_workers();
      throw base::Interrupted(signal);
    }
  }
}

}  // namespace perfcast::study
