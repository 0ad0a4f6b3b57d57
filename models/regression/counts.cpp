#include "models/regression/counts.h"

#include <algorithm>
#include <cmath>

#include "models/data/sizes.h"
#include "models/regression/parts.h"
#include "models/regression/training.h"

namespace perfcast::models {
namespace {

// The curve looks at the slopes of so many doublings.
constexpr int doublings_read = 3;

const Domain* ground_of(const Regression::Parts& parts, const std::string& input) {
  const auto ground = std::ranges::find(parts.grounds, input, &Domain::input);
  return ground != parts.grounds.end() && ground->has_numbers ? &*ground : nullptr;
}

bool is_one_ladder(const std::vector<CountAxis>& axes) {
  return axes.size() == 1 && axes[0].ladders.size() == 1 && axes[0].ladders[0].problem.empty();
}

// Each rung as the others foretell it.
void validate_ladder(const std::vector<Example>& examples, Regression::Parts& parts) {
  const CountAxis& axis = parts.scaling.axes.front();
  double finished = 0;
  for (const Example& example : examples) {
    std::optional<double>& error = parts.held_out.emplace_back();
    const double* count = axis.count_in(example.question.inputs);
    if (count == nullptr || example.lower_bound) continue;
    std::vector<Rung> others = axis.ladders.front().rungs;
    std::erase_if(others, [&](const Rung& rung) { return rung.count == *count; });
    error = log_modelled_seconds(example) - log_seconds_at(others, *count, parts.scaling.prior);
    parts.error += relative_error(example, *error);
    ++finished;
  }
  parts.error /= finished;
}

// The curve knows only runs that finished. One that was stopped beyond them, later than it says, belies it.
Regression with_stopped_runs(Regression::Parts parts, const std::vector<Example>& examples) {
  const Regression unaware = Regression::of(parts);
  for (const Example& example : examples) {
    if (!example.lower_bound) continue;
    const bool is_beyond = !step_back(parts, example.question).steps.empty();
    if (!is_beyond && !parts.scaling.is_whole) continue;
    if (unaware.predict({example.question}, limit_confidence).front().seconds >= example.seconds) continue;
    add_long_run({restricted(example.question.inputs, parts.encoding.domains), example.seconds, true}, parts);
    if (is_beyond) parts.long_runs.runs.back().is_open_ended = true;
  }
  return Regression::of(std::move(parts));
}

// A companion's value between two counts may be one that it never had, such as half a node.
Inputs at_trained_count(const Regression::Parts& parts, const CountAxis& axis, const Inputs& inputs,
                        double count) {
  Inputs moved = axis.at_count(inputs, count);
  if (axis.stray_in(inputs) != nullptr) return moved;
  for (const Companion& companion : axis.companions) {
    const Domain* ground = ground_of(parts, companion.input);
    const auto* value = std::get_if<double>(find_value(moved, companion.input));
    if (ground != nullptr && value != nullptr)
      moved[companion.input] = std::clamp(*value, ground->min, ground->max);
  }
  return moved;
}

// For a problem that was not run at the edge: what the model says of it there, and at the doublings before.
std::vector<Rung> modelled_rungs(const Regression::Parts& parts, const CountAxis& axis, const Inputs& inputs,
                                 const Domain& ground, double edge) {
  std::vector<Rung> rungs;
  std::vector<Question> questions;
  for (int back = 0; back <= doublings_read; ++back) {
    const double count =
        std::clamp(std::ldexp(edge, edge == ground.max ? -back : back), ground.min, ground.max);
    if (!rungs.empty() && rungs.back().count == count) break;
    rungs.push_back({count});
    questions.push_back({at_trained_count(parts, axis, inputs, count)});
  }
  auto rung = rungs.begin();
  for (const Reading& reading : read(parts, questions)) (rung++)->seconds = std::exp(reading.log_seconds);
  std::ranges::sort(rungs, {}, &Rung::count);
  return rungs;
}

}  // namespace

bool form_a_ladder(const std::vector<Example>& examples, const std::vector<std::string>& counts) {
  return is_one_ladder(find_axes(with_sizes(examples, {}), counts));
}

Regression fit_ladder(const std::vector<Example>& examples, const std::vector<std::string>& counts) {
  const std::vector<Example> sized = with_sizes(examples, {});
  check_examples(sized, minimum_counts);
  Regression::Parts parts{.examples = sized.size(), .scaling = {find_axes(sized, counts), {}, true}};
  const CountAxis& axis = parts.scaling.axes.at(0);
  const std::vector<Rung>& rungs = axis.ladders.at(0).rungs;
  parts.encoding.domains = find_domains(sized);
  parts.grounds = of_finished(parts.encoding.domains, sized);
  // The count implies its companions, so a question need not give them.
  for (std::vector<Domain>* domains : {&parts.encoding.domains, &parts.grounds}) {
    for (Domain& domain : *domains) {
      if (std::ranges::count(axis.companions, domain.input, &Companion::input) > 0)
        domain.sometimes_absent = true;
    }
  }
  parts.calibration = {{axis.noise}};
  const auto [shortest, longest] = std::ranges::minmax(rungs, {}, &Rung::seconds);
  parts.shortest = std::log(shortest.seconds);
  parts.longest = std::log(longest.seconds);
  parts.drivers = {{axis.input, 1,
                    std::log(rungs.back().seconds / rungs.front().seconds) /
                        std::log(rungs.back().count / rungs.front().count)}};
  validate_ladder(sized, parts);
  parts.long_runs = find_long_runs(sized, std::vector<bool>(sized.size()), parts);
  return with_stopped_runs(std::move(parts), sized);
}

Regression with_scaling(const Regression& regression, const std::vector<Example>& examples,
                        const std::vector<std::string>& counts) {
  if (counts.empty()) return regression;
  Regression::Parts parts = regression.parts();
  const std::vector<Example> sized = with_sizes(examples, parts.encoding.domains);
  parts.scaling = {find_axes(sized, counts)};
  return with_stopped_runs(std::move(parts), sized);
}

Regression with_prior(const Regression& regression, const ScalingPrior& prior) {
  Regression::Parts parts = regression.parts();
  parts.scaling.prior = prior;
  return Regression::of(std::move(parts));
}

std::vector<std::string> scaled_inputs(const Regression& regression) {
  std::vector<std::string> inputs;
  for (const CountAxis& axis : regression.parts().scaling.axes) inputs.push_back(axis.input);
  return inputs;
}

SteppedBack step_back(const Regression::Parts& parts, const Question& question) {
  SteppedBack back{question};
  std::vector<const Domain*> grounds;
  for (const CountAxis& axis : parts.scaling.axes) {
    const double* asked = axis.count_in(question.inputs);
    const Domain* ground = ground_of(parts, axis.input);
    if (asked == nullptr || ground == nullptr || (*asked >= ground->min && *asked <= ground->max)) continue;
    const double edge = std::clamp(*asked, ground->min, ground->max);
    back.steps.push_back({&axis, edge, *asked});
    back.near.inputs = at_trained_count(parts, axis, back.near.inputs, edge);
    grounds.push_back(ground);
  }
  for (size_t index = 0; index < back.steps.size(); ++index) {
    auto& [axis, edge, asked, growth] = back.steps[index];
    const Ladder* ladder =
        axis->stray_in(question.inputs) == nullptr ? axis->ladder_of(back.near.inputs) : nullptr;
    const Rung* end = ladder == nullptr ? nullptr
                      : asked > edge    ? &ladder->rungs.back()
                                        : &ladder->rungs.front();
    const bool was_run = end != nullptr && end->count == edge;
    if (was_run) back.measured = *end;
    growth = extrapolate(
        was_run ? ladder->rungs : modelled_rungs(parts, *axis, back.near.inputs, *grounds[index], edge),
        asked, parts.scaling.prior, axis->noise);
  }
  return back;
}

}  // namespace perfcast::models
