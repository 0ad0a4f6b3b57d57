#include "cli/models/probe_flags.h"

#include <fmt/core.h>

namespace perfcast::cli {

void ProbeFlags::declare(Flags& flags) {
  flags.fraction("--confidence", confidence, "The share of runs that the interval holds [0.9]");
  flags.duration("--max-probe", longest_seconds, "Give up on a probe after this long [2m]");
  flags.fraction("--precision", precision,
                 "Probe until the interval is within this share of the time, such as 5%");
  flags.flag("--in-place", in_place,
             "Probe without the guard: the job changes your files, so use a copy of the folder");
  flags.flag("--no-skip", no_skip, "Let no loop skip ahead, so that the job computes nothing false");
  progress.declare(flags);
}

forecast::ProbeOptions ProbeFlags::options() const {
  return {.longest_seconds = longest_seconds,
          .confidence = confidence,
          .in_place = in_place,
          .may_skip = !no_skip,
          .progress = progress.pattern(),
          .steps = progress.counted_steps(),
          .precision = precision > 0 ? std::optional(precision) : std::nullopt};
}

std::vector<std::string> ProbeFlags::progress_words() const {
  std::vector<std::string> words;
  if (progress.regex) words.insert(words.end(), {"--progress", *progress.regex});
  if (progress.total) words.push_back(fmt::format("--total={}", *progress.total));
  if (progress.step_call) words.push_back("--step-call=" + *progress.step_call);
  if (progress.calls_per_step) words.push_back(fmt::format("--calls-per-step={}", *progress.calls_per_step));
  return words;
}

std::vector<std::string> ProbeFlags::words() const {
  std::vector<std::string> words = progress_words();
  words.push_back(fmt::format("--confidence={}", confidence));
  if (longest_seconds) words.push_back(fmt::format("--max-probe={:f}s", *longest_seconds));
  if (precision > 0) words.push_back(fmt::format("--precision={}", precision));
  if (in_place) words.emplace_back("--in-place");
  if (no_skip) words.emplace_back("--no-skip");
  return words;
}

}  // namespace perfcast::cli
