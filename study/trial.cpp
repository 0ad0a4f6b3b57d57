#include "study/trial.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/normal.h"

namespace perfcast::study {
namespace {

constexpr std::array<std::string_view, 10> verdict_names = {
    "ok",        "crashed", "build_failed",  "check_failed", "no_value",
    "timed_out", "stopped", "out_of_budget", "cancelled",    "at_least"};

}  // namespace

double TrialForecast::uncertainty() const { return std::log(high / low) / (2 * base::normal_margin(0.9)); }

std::string_view name_of(Verdict verdict) { return verdict_names.at(static_cast<size_t>(verdict)); }

Verdict verdict_named(std::string_view name) {
  const auto* found = std::ranges::find(verdict_names, name);
  if (found == verdict_names.end()) throw base::Error("unknown verdict " + std::string(name));
  return static_cast<Verdict>(found - verdict_names.begin());
}

base::Status status_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::ok:
      return base::Status::ok;
    case Verdict::timed_out:
    case Verdict::stopped:
    case Verdict::out_of_budget:
    case Verdict::at_least:
      return base::Status::timeout;
    case Verdict::cancelled:
      return base::Status::killed;
    default:
      return base::Status::failed;
  }
}

}  // namespace perfcast::study
