#include "collector/probe/batch_probe.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <random>

#include "base/duration.h"
#include "base/files.h"
#include "base/stop_signals.h"
#include "base/text.h"
#include "collector/probe/scratch_folder.h"
#include "slurm/commands.h"
#include "slurm/queue.h"
#include "slurm/times.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;

// For starting the job, loading the model and stopping the ranks.
constexpr double spare_seconds = 60;
constexpr double file_poll_seconds = 0.1;
// NFS may hide another node's new file for a minute.
constexpr double longest_file_delay_seconds = 90;

std::string text_of(const fs::path& file) { return fs::exists(file) ? base::read_file(file) : ""; }

class BatchProbe {
 public:
  BatchProbe(const fs::path& store, const base::Warn& warn)
      : scratch_(store),
        queue_(warn, [this](double seconds) { pause_for(seconds); }),
        name_(fmt::format("perfcast-probe-{:08x}", std::random_device()())) {}

  // By name, as the id is not known where sbatch was interrupted.
  ~BatchProbe() {
    try {
      if (!has_ended_) slurm::call_slurm({"scancel", "--quiet", "--name=" + name_});
    } catch (const std::exception&) {
      return;  // It is short, and finds its folder gone.
    }
  }
  BatchProbe(const BatchProbe&) = delete;
  BatchProbe& operator=(const BatchProbe&) = delete;

  BatchProbeOutput run(const std::string& line, const std::vector<std::string>& options,
                       const std::function<void(const std::string&)>& submitted) {
    const std::string script = fmt::format("#!/bin/sh\n{0} > {1}/out 2> {1}/err\necho $? > {1}/status\n",
                                           line, base::shell_word(scratch_.path().string()));
    const std::string id = queue_.submit({name_, options, file("slurm"), script});
    submitted(id);
    const std::string state = wait();
    has_ended_ = true;
    if (const std::optional<int> status = exit_status())
      return {text_of(file("out")), text_of(file("err")), *status};
    const char* fix = state == "CANCELLED" ? ""
                      : state == "TIMEOUT"
                          ? "give it a longer --time"
                          : "the nodes need Perfcast and the store at the same paths as here";
    return {.err = text_of(file("err")) + text_of(file("slurm")),
            .failure = base::Error(
                fmt::format("the probe's job {} ended as {}, with no prediction", id, state), fix)};
  }

 private:
  fs::path file(const char* name) const { return scratch_.path() / name; }

  std::optional<int> exit_status() const {
    int status = 0;
    return std::ifstream(file("status")) >> status ? std::optional(status) : std::nullopt;
  }

  void pause_for(double seconds) const {
    signals_.sleep(seconds);
    if (signals_.caught() != 0) throw base::Interrupted(signals_.caught());
  }

  bool status_comes_within(double seconds) const {
    for (int poll = 0; poll * file_poll_seconds < seconds && !exit_status(); ++poll)
      pause_for(file_poll_seconds);
    return exit_status().has_value();
  }

  // Returns the job's last state.
  std::string wait() {
    double seconds = slurm::next_pause(0);
    while (!status_comes_within(seconds)) {
      seconds = slurm::next_pause(seconds);
      const std::vector<slurm::BatchJob> jobs = queue_.jobs_named(name_);
      if (!std::ranges::all_of(jobs, &slurm::BatchJob::has_ended)) continue;
      std::string state = jobs.empty() ? "UNKNOWN" : jobs.front().state;
      if (state == "COMPLETED") status_comes_within(longest_file_delay_seconds);
      return state;
    }
    return "COMPLETED";
  }

  base::StopSignals signals_;
  ScratchFolder scratch_;
  slurm::BatchQueue queue_;
  std::string name_;
  bool has_ended_ = false;
};

}  // namespace

BatchProbeOutput run_batch_probe(const BatchProbeOptions& options,
                                 const std::function<void(const std::string&)>& submitted,
                                 const base::Warn& warn) {
  std::vector<std::string> words = options.sbatch;
  // The options may be those of the whole job, and a short limit is what lets the probe be backfilled.
  if (const double enough = options.longest_probe_seconds + spare_seconds;
      options.time_limit.value_or(enough) >= enough)
    words.push_back("--time=" + slurm::format_limit(enough));
  return BatchProbe(options.store, warn).run(options.line, words, submitted);
}

}  // namespace perfcast::collector
