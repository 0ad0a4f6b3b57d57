#include "collector/profile/steps.h"

#include <algorithm>
#include <map>

namespace perfcast::collector {
namespace {

using trace::Quantity;

constexpr const char* steps_file = "(steps)";

}  // namespace

void add_steps(const std::vector<StepTime>& steps, Profile& profile) {
  for (const StepTime& step : steps) {
    const auto add = [&](Quantity quantity, double value) {
      profile.features.push_back({feature_name(step.app, quantity), trace::Kind::system, steps_file,
                                  step.number, value, value, value});
    };
    add(Quantity::seconds, step.seconds);
    add(Quantity::calls, step.runs);
  }
}

std::vector<StepTime> steps_of(const Profile& profile) {
  std::map<unsigned, StepTime> found;
  for (const Feature& feature : profile.features) {
    if (feature.file != steps_file) continue;
    StepTime& step = found[feature.line];
    step.number = feature.line;
    step.app = feature.meaning().subject;
    if (feature.meaning().quantity == Quantity::seconds) step.seconds = feature.sum;
    if (feature.meaning().quantity == Quantity::calls) step.runs = static_cast<unsigned>(feature.sum);
  }
  std::vector<StepTime> steps;
  steps.reserve(found.size());
  for (auto& [number, step] : found) steps.push_back(std::move(step));
  std::ranges::stable_sort(steps, std::greater(), &StepTime::seconds);
  return steps;
}

}  // namespace perfcast::collector
