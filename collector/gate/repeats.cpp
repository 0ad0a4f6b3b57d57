#include "collector/gate/repeats.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "base/held_signals.h"
#include "base/stop_signals.h"
#include "base/text.h"
#include "collector/command/secrets.h"
#include "collector/command/shell_line.h"
#include "collector/job/record.h"
#include "collector/probe/output_tail.h"

namespace perfcast::collector {
namespace {

constexpr size_t default_repeats = 10;  // hyperfine's least
constexpr double default_budget_seconds = 600;

class Repeater {
 public:
  // Every run must read the same input. A file is rewound, but a pipe would serve the first run alone.
  explicit Repeater(const RepeatOptions& options)
      : options_(options), input_start_(lseek(STDIN_FILENO, 0, SEEK_CUR)) {
    if (input_start_ >= 0) return;
    close(STDIN_FILENO);
    std::ignore = open("/dev/null", O_RDONLY);
  }

  // Returns whether it succeeded.
  bool add_run(base::Run run, std::vector<ProfiledRun>& runs) const {
    if (input_start_ >= 0) lseek(STDIN_FILENO, input_start_, SEEK_SET);
    OutputTail output;
    {
      const base::HeldSignals held(base::every_signal());  // for the reading thread to inherit
      output.start_reading();
    }
    Profile profile;
    const auto keep_profile = [&](const Ending& ending, const Profile& read) {
      profile = read;
      return ending.status;
    };
    run.id = base::new_run_id();
    run.started = base::seconds_since_1970();
    const Recorded recorded = record(run,
                                     {.store = options_.store,
                                      .timeout_seconds = options_.timeout_seconds,
                                      .unattended = Unattended{output.entrance(), keep_profile}},
                                     options_.warn);
    const Ending& ending = recorded.ending;
    if (runs.empty() && recorded.has_failed_step && ending.status == base::Status::ok)
      options_.warn("a step of " + run.app + " failed, which its exit status hides; use set -e -o pipefail");
    if (ending.interruption != 0) throw base::Interrupted(ending.interruption);
    run.status = ending.status;
    run.seconds = ending.seconds;
    mask_secrets(run);
    runs.push_back({std::move(run), std::move(profile)});
    if (ending.status != base::Status::ok) options_.show_failure(output.text());
    return ending.status == base::Status::ok;
  }

  bool has_time() const {
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start_;
    return spent.count() <
           options_.budget_seconds.value_or(options_.count ? INFINITY : default_budget_seconds);
  }

 private:
  const RepeatOptions& options_;
  off_t input_start_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace

std::vector<std::string> command_of_line(const std::string& line) {
  const std::vector<Pipeline> pipelines = pipelines_in(line);
  const bool is_plain = line.find_first_of("$`*?[~{<>|&;(!#\n") == std::string::npos &&
                        !is_assignment(base::trimmed(line)) && pipelines.size() == 1;
  if (is_plain && !pipelines[0].commands[0].words.empty()) return pipelines[0].commands[0].words;
  return {"sh", "-c", line};
}

Sample run_repeats(const base::Run& job, const RepeatOptions& options) {
  const Repeater repeater(options);
  std::vector<ProfiledRun> runs;
  for (bool goes_on = true; goes_on;) {
    goes_on = repeater.add_run(job, runs) && runs.size() < options.count.value_or(default_repeats) &&
              repeater.has_time();
  }
  return sample_of(runs);
}

Sides run_pairs(const base::Run& before, const base::Run& after, const Gate& gate,
                const RepeatOptions& options) {
  const Repeater repeater(options);
  const std::array jobs{&before, &after};
  std::array<std::vector<ProfiledRun>, 2> runs;
  for (size_t pairs = 1;; ++pairs) {
    // Every other pair runs backwards, which cancels a steady drift and what one run leaves in the caches.
    bool succeeded = true;
    for (const size_t side : {(pairs + 1) % 2, pairs % 2})
      succeeded &= repeater.add_run(*jobs[side], runs[side]);
    Sides sides{sample_of(runs[0]), sample_of(runs[1]), true};
    if (!succeeded || !repeater.has_time() ||
        !(options.count ? pairs < *options.count : needs_another_pair(sides, gate)))
      return sides;
  }
}

}  // namespace perfcast::collector
