#include "forecast/estimate/inputs.h"

#include <algorithm>
#include <array>

#include "forecast/course/extents.h"
#include "forecast/progress/phases.h"

namespace perfcast::forecast {
namespace {

using enum InputKind;

struct Spelling {
  InputKind kind;
  std::string_view before;  // the subject
  std::string_view after;
};

constexpr std::array<std::pair<InputKind, const char*>, 3> plain_names{
    {{pace, "pace"}, {ranks, "ranks"}, {phases, "the sum of its phases"}}};

// A name is read by the first that fits.
constexpr std::array<Spelling, 9> spellings{{
    {parameter_seconds, "parameter ", " as seconds"},
    {parameter, "parameter ", ""},
    {projection, "", " projected as seconds"},
    {decay_iterations, "", " by decay as iterations"},
    {decay_seconds, "", " by decay as seconds"},
    {iterations, "", " as iterations"},
    {seconds, "", " as seconds"},
    {per_iteration, "", " per iteration"},
    {feature, "", ""},
}};

}  // namespace

ProbeInput ProbeInput::named(const std::string& name) {
  for (const auto& [kind, own] : plain_names) {
    if (name == own) return {kind};
  }
  const auto& [kind, before, after] = *std::ranges::find_if(spellings, [&](const Spelling& spelling) {
    return name.starts_with(spelling.before) &&
           std::string_view(name).substr(spelling.before.size()).ends_with(spelling.after);
  });
  return {kind, name.substr(before.size(), name.size() - before.size() - after.size())};
}

std::string ProbeInput::name() const {
  for (const auto& [plain, own] : plain_names) {
    if (kind == plain) return own;
  }
  const Spelling& spelling = *std::ranges::find(spellings, kind, &Spelling::kind);
  return std::string(spelling.before).append(subject).append(spelling.after);
}

bool ProbeInput::is_seconds() const {
  return kind == seconds || kind == decay_seconds || kind == projection || kind == parameter_seconds ||
         kind == phases;
}

std::vector<std::string> ProbeInput::features() const {
  if (subject.empty() || is_parameter()) return {};
  if (kind == feature || kind == per_iteration) return {subject};
  if (kind == projection) return features_of_loop(subject);
  const trace::FeatureName bound = trace::split_name(subject);
  return {subject, feature_name(bound.subject, trace::Quantity::cursor, bound.exit)};
}

void add_phase_sum(const models::Course& course, models::Inputs& inputs) {
  ProgramValues values;
  for (const auto& [name, then] : course.values) {
    const auto now = inputs.find(name);
    const double* value = now == inputs.end() ? nullptr : std::get_if<double>(&now->second);
    if (!value) return;
    values[name] = std::max(*value, 1.0);
  }
  double sum = 0;
  for (const models::CoursePhase& phase : course.phases)
    sum += phase.seconds * growth_of(phase, course.values, values).ratio;
  inputs[ProbeInput{phases}.name()] = sum;
}

std::string place_of(const models::ProbeModel* probe, const std::string& input) {
  if (!probe) return "";
  const ProbeInput meant = ProbeInput::named(input);
  const auto found = probe->features.find(meant.kind == pace ? probe->point.main_loop : meant.subject);
  return found == probe->features.end() ? "" : found->second;
}

std::string describe_input(const std::string& input, const std::string& place) {
  if (place.empty()) return input;
  const ProbeInput meant = ProbeInput::named(input);
  if (meant.kind == pace) return "seconds per iteration of the main loop";
  if (meant.is_seconds()) return "the main loop's iterations times its pace";
  if (meant.kind == iterations || meant.kind == decay_iterations) return "the main loop's iterations";
  return input.substr(input.find(':') + 1);
}

}  // namespace perfcast::forecast
