// Replays recorded runs: the error and the coverage of `predict`, and of the ETA at 2 s, 10%, 25% and 50%.
// Nothing is run, and one execution gives both the first seconds and the truth.
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <map>

#include "base/statistics.h"
#include "bench/replay/answers.h"

namespace {

using namespace perfcast;

constexpr std::array<const char*, 5> moments = {"probe", "2 s", "10%", "25%", "50%"};

struct Replayed {
  std::string app;
  double seconds = 0;
  std::array<bench::Answer, moments.size()> answers;
  std::array<bench::Answer, moments.size()> by_recent_pace;
};

// A probe reads no earlier run.
Replayed replay(const bench::Recording& recording, bench::Help help) {
  const double seconds = *recording.run.seconds;
  Replayed replayed{recording.run.app, seconds};
  if (help != bench::Help::earlier_run) replayed.answers[0] = probe_of(recording, help);
  const std::array times{replayed.answers[0].moment, 2.0, 0.1 * seconds, 0.25 * seconds, 0.5 * seconds};
  for (size_t at = 0; at < times.size(); ++at) {
    if (at > 0) replayed.answers[at] = eta_at(recording, times[at], help);
    replayed.by_recent_pace[at] = by_recent_pace(recording, times[at]);
  }
  return replayed;
}

void print_each(const std::vector<Replayed>& runs) {
  fmt::print("| run | seconds | probe's seconds | {} | the probe follows, or why not |\n|{}\n",
             fmt::join(moments, " | "),
             fmt::join(std::vector<std::string>(moments.size() + 4, " --- |"), ""));
  for (const auto& [app, seconds, answers, by_recent_pace] : runs) {
    fmt::print("| {} | {:.1f} | {:.1f} |", app, seconds, answers[0].moment);
    for (const auto& [moment, time, basis] : answers) {
      if (time) {
        fmt::print(" {:+.0f}%{}", 100 * (time->median / seconds - 1),
                   seconds > time->limit                         ? " !!"
                   : seconds < time->low || seconds > time->high ? " !"
                                                                 : "");
      }
      fmt::print(" |");
    }
    fmt::print(" {} |\n", answers[0].basis);
  }
  fmt::print("\n");
}

void print_summary(const std::vector<Replayed>& runs) {
  fmt::print(
      "| at | answered | median error | 90th percentile | the recent pace's | geometric mean | in the 90% "
      "interval | within the limit | "
      "limit over truth |\n|{}\n",
      fmt::join(std::vector<std::string>(9, " --- |"), ""));
  for (size_t at = 0; at < moments.size(); ++at) {
    std::vector<double> errors;
    std::vector<double> limits;
    std::vector<double> plain_errors;
    double logs = 0;
    int inside = 0;
    int within = 0;
    for (const auto& [app, seconds, answers, by_recent_pace] : runs) {
      const auto& time = answers[at].time;
      if (const auto& plain = by_recent_pace[at].time; plain && time)
        plain_errors.push_back(std::abs(plain->median / seconds - 1));
      if (!time) continue;
      errors.push_back(std::abs(time->median / seconds - 1));
      limits.push_back(time->limit / seconds);
      logs += std::abs(std::log(time->median / seconds));
      inside += time->low <= seconds && seconds <= time->high;
      within += seconds <= time->limit;
    }
    if (plain_errors.empty()) continue;
    fmt::print("| {} | {} of {} | {:.1f}% | {:.1f}% | {:.1f}%, {:.1f}% | {:.1f}% | {} | {} | {:.2f} |\n",
               moments[at], errors.size(), runs.size(), 100 * base::median(errors),
               100 * base::quantile(errors, 0.9), 100 * base::median(plain_errors),
               100 * base::quantile(plain_errors, 0.9), 100 * std::expm1(logs / errors.size()), inside,
               within, base::median(limits));
  }
  double probing = 0;
  for (const Replayed& run : runs) probing += run.answers[0].moment;
  fmt::print("\nThe probes take {:.0f} s.\n\n", probing);
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::filesystem::path> folders(argv + 1, argv + argc);
  const bool lists_each = std::erase(folders, "--each") > 0;
  if (folders.empty()) {
    fmt::print(stderr, "usage: bench_replay [--each] FOLDER...\n");
    return 2;
  }
  for (const std::filesystem::path& folder : folders) {
    std::map<std::string, std::vector<Replayed>> groups;
    for (const bench::Recording& recording :
         exists(folder / "index.csv") ? bench::read_printed_steps(folder) : bench::read_recordings(folder)) {
      groups["alone"].push_back(replay(recording, bench::Help::none));
      if (recording.earlier)
        groups["with an earlier run"].push_back(replay(recording, bench::Help::earlier_run));
      if (recording.model) groups["with a model"].push_back(replay(recording, bench::Help::model));
    }
    for (const auto& [way, runs] : groups) {
      fmt::print("## {}, {}\n\n", folder.string(), way);
      if (lists_each) print_each(runs);
      print_summary(runs);
    }
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
