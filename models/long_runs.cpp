#include "models/long_runs.h"

#include <algorithm>
#include <cmath>

#include "models/parts.h"
#include "models/sizes.h"
#include "models/training.h"

namespace perfcast::models {
namespace {

// Numbers are alike that differ by less than this share, as do the times that they give.
constexpr double alike_within = 0.1;
// One run in a hundred passes the limit, so this serves the largest tables. Each costs every prediction a
// look.
constexpr size_t most_long_runs = 1000;

bool is_like(const Inputs& asked, const Inputs& known, bool or_larger, const std::vector<Domain>& domains,
             const std::vector<double>& exponents) {
  for (size_t place = 0; place < domains.size(); ++place) {
    const Domain& domain = domains[place];
    const Value* one = find_value(asked, domain.input);
    const Value* other = find_value(known, domain.input);
    const auto* number = std::get_if<double>(one);
    const auto* other_number = std::get_if<double>(other);
    if (number != nullptr && other_number != nullptr) {
      const double gap = domain.scaled(*number) - domain.scaled(*other_number);
      const double growth = gap * exponents[place];
      if (std::max(std::abs(gap), std::abs(growth)) > alike_within && !(or_larger && growth > 0))
        return false;
    } else if (domain.varies() && (one == nullptr || other == nullptr ? one != other : *one != *other)) {
      return false;
    }
  }
  return true;
}

std::vector<double> mean_exponents(const Regression::Parts& parts, const Inputs& around) {
  std::vector<double> exponents;
  for (const Domain& domain : parts.encoding.domains) {
    double& exponent = exponents.emplace_back(0);
    const double range = domain.has_numbers ? domain.scaled(domain.max) - domain.scaled(domain.min) : 0;
    if (range == 0) continue;
    std::vector<Question> ends(2, {around});
    ends[0].inputs[domain.input] = domain.min;
    ends[1].inputs[domain.input] = domain.max;
    const std::vector<Reading> readings = read(parts, ends);
    exponent = (readings[1].log_seconds - readings[0].log_seconds) / range;
  }
  return exponents;
}

LongRun long_run_of(const Example& example, const std::vector<Domain>& domains) {
  LongRun run{.seconds = std::exp(log_modelled_seconds(example)), .was_cut_short = example.lower_bound};
  for (const Domain& domain : domains) {
    if (const Value* value = find_value(example.question.inputs, domain.input))
      run.inputs.emplace(domain.input, *value);
  }
  return run;
}

}  // namespace

std::vector<const LongRun*> LongRuns::like(const Inputs& inputs, const std::vector<Domain>& domains) const {
  std::vector<const LongRun*> found;
  for (const LongRun& run : runs) {
    if (is_like(inputs, run.inputs, run.holds_for_larger, domains, exponents)) found.push_back(&run);
  }
  return found;
}

LongRuns find_long_runs(const std::vector<Example>& examples, const std::vector<bool>& unforeseen,
                        const Regression::Parts& parts) {
  const std::vector<Domain>& domains = parts.encoding.domains;
  std::vector<Question> questions;
  questions.reserve(examples.size());
  for (const Example& example : examples) questions.push_back({long_run_of(example, domains).inputs});
  const std::vector<Reading> readings = read(parts, questions);
  const double usual_margin = parts.transfer ? 0 : parts.calibration.limit_margin({});
  std::vector<size_t> chosen;
  const auto error_of = [&](size_t index) {
    return log_modelled_seconds(examples[index]) - readings[index].log_seconds;
  };
  for (size_t index = 0; index < examples.size(); ++index) {
    if (unforeseen[index] || error_of(index) > usual_margin) chosen.push_back(index);
  }
  std::ranges::stable_sort(chosen, std::greater{},
                           [&](size_t index) { return std::pair(bool{unforeseen[index]}, error_of(index)); });
  chosen.resize(std::min(chosen.size(), most_long_runs));
  if (chosen.empty()) return {};

  LongRuns found{.exponents = mean_exponents(parts, questions[chosen.front()].inputs)};
  for (const size_t index : chosen) {
    LongRun run = long_run_of(examples[index], domains);
    run.holds_for_larger = true;
    run.is_open_ended = unforeseen[index];
    for (size_t other = 0; other < examples.size(); ++other) {
      const Inputs& inputs = questions[other].inputs;
      if (examples[other].lower_bound || !is_like(inputs, run.inputs, true, domains, found.exponents))
        continue;
      const bool is_sooner = log_modelled_seconds(examples[other]) < log_modelled_seconds(examples[index]);
      if (is_sooner) run.holds_for_larger = false;
      if (!is_sooner || is_like(inputs, run.inputs, false, domains, found.exponents))
        run.is_open_ended = false;
      if (!run.holds_for_larger && !run.is_open_ended) break;
    }
    found.runs.push_back(std::move(run));
  }
  return found;
}

Regression with_later_runs(const Regression& regression, const std::vector<Example>& later) {
  Regression::Parts parts = regression.parts();
  const std::vector<Domain>& domains = parts.encoding.domains;
  for (Example example : later) {
    example.question.inputs = with_sizes(std::move(example.question.inputs), domains);
    LongRun run = long_run_of(example, domains);
    if (parts.long_runs.runs.empty()) parts.long_runs.exponents = mean_exponents(parts, run.inputs);
    // Amid runs that have finished, it may have hung or met a slow node.
    run.holds_for_larger = read(parts, {example.question}).front().extrapolating;
    run.is_open_ended = run.was_cut_short && run.holds_for_larger;
    if (!run.was_cut_short) {
      for (LongRun& earlier : parts.long_runs.runs) {
        earlier.is_open_ended = earlier.is_open_ended && !is_like(run.inputs, earlier.inputs, true, domains,
                                                                  parts.long_runs.exponents);
      }
    }
    parts.long_runs.runs.push_back(std::move(run));
  }
  return Regression::of(std::move(parts));
}

}  // namespace perfcast::models
