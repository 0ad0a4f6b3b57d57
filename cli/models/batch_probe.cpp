#include "cli/models/batch_probe.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <sstream>

#include "base/duration.h"
#include "base/files.h"
#include "base/stop_signals.h"
#include "base/text.h"
#include "cli/output.h"
#include "collector/probe/scratch_folder.h"
#include "slurm/commands.h"
#include "slurm/queue.h"
#include "study/runner.h"
#include "study/runners/sbatch_options.h"

namespace perfcast::cli {
namespace {

namespace fs = std::filesystem;
using base::shell_word;

// For starting the job, loading the model and stopping the ranks.
constexpr double spare_seconds = 60;
constexpr double file_poll_seconds = 0.1;
// NFS may hide another node's new file for a minute.
constexpr double longest_file_delay_seconds = 90;

std::string own_line_without_sbatch() {
  std::istringstream words(base::read_file("/proc/self/cmdline"));
  std::string line = shell_word(fs::read_symlink("/proc/self/exe").string());
  std::string word;
  std::getline(words, word, '\0');
  for (bool is_ours = true; std::getline(words, word, '\0');) {
    is_ours = is_ours && word != "--";
    if (is_ours && word == "--sbatch") {
      std::getline(words, word, '\0');
    } else if (!is_ours || !word.starts_with("--sbatch=")) {
      line += " " + shell_word(word);
    }
  }
  return line;
}

std::string text_of(const fs::path& file) { return fs::exists(file) ? base::read_file(file) : ""; }

class BatchProbe {
 public:
  explicit BatchProbe(const fs::path& store)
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

  int run(const std::vector<std::string>& options) {
    const std::string script = fmt::format("#!/bin/sh\n{0} > {1}/out 2> {1}/err\necho $? > {1}/status\n",
                                           own_line_without_sbatch(), shell_word(scratch_.path().string()));
    const std::string id = queue_.submit({name_, options, file("slurm"), script});
    std::fprintf(stderr, "The probe is job %s; waiting for it.\n", id.c_str());
    const std::string state = wait();
    has_ended_ = true;
    fmt::print(stderr, "{}", text_of(file("err")));
    if (const std::optional<int> status = exit_status()) {
      fmt::print("{}", text_of(file("out")));
      return *status;
    }
    fmt::print(stderr, "{}", text_of(file("slurm")));
    throw base::Error(fmt::format("the probe's job {} ended as {}, with no prediction", id, state),
                      state == "CANCELLED" ? ""
                      : state == "TIMEOUT"
                          ? "give it a longer --time"
                          : "the nodes need Perfcast and the store at the same paths as here");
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
  collector::ScratchFolder scratch_;
  slurm::BatchQueue queue_;
  std::string name_;
  bool has_ended_ = false;
};

}  // namespace

int probe_in_batch_job(const std::string& options, const fs::path& store, double longest_probe_seconds) {
  const study::SbatchOptions given({options});
  std::vector<std::string> words = given.words();
  // The options may be those of the whole job, and a short limit is what lets the probe be backfilled.
  if (const double enough = longest_probe_seconds + spare_seconds;
      given.time_limit().value_or(enough) >= enough)
    words.push_back("--time=" + base::format_slurm_limit(enough));
  try {
    return BatchProbe(store).run(words);
  } catch (const base::Interrupted& interrupted) {
    die_of(interrupted.signal);
  }
}

}  // namespace perfcast::cli
