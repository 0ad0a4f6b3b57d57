#include "models/regression/long_runs.h"

#include <algorithm>
#include <cmath>

#include "models/data/sizes.h"
#include "models/regression/parts.h"
#include "models/regression/training.h"

namespace perfcast::models {
namespace {

// Numbers are alike that differ by less than this share, as do the times that they give.
constexpr double alike_within = 0.1;
// An input that was varied, and explains less of the times than this, makes no run unlike another.
constexpr double least_telling_share = 0.002;
// One run in a hundred passes the limit, so this serves the largest tables. Each costs every prediction a
// look.
constexpr size_t most_long_runs = 1000;

class RunComparison {
 public:
  RunComparison(const Regression::Parts& parts, const std::vector<double>& exponents) {
    for (const Domain& domain : parts.encoding.domains) {
      const auto driver = std::ranges::find(parts.drivers, domain.input, &Driver::input);
      const auto ground = std::ranges::find(parts.grounds, domain.input, &Domain::input);
      const Domain& finished = ground == parts.grounds.end() ? domain : *ground;
      const bool tells =
          !finished.varies() || (driver != parts.drivers.end() && driver->share >= least_telling_share);
      axes_.push_back({&finished, exponents.at(axes_.size()), tells});
    }
  }

  bool is_like(const Inputs& asked, const Inputs& known, bool or_larger) const {
    bool is_near = true;
    for (const auto& [domain, exponent, tells] : axes_) {
      const Value* one = find_value(asked, domain->input);
      const Value* other = find_value(known, domain->input);
      const auto* number = std::get_if<double>(one);
      const auto* other_number = std::get_if<double>(other);
      if (!tells && !is_beyond(*domain, other)) continue;
      if (number != nullptr && other_number != nullptr) {
        const double gap = domain->scaled(*number) - domain->scaled(*other_number);
        const bool differs = std::max(std::abs(gap), std::abs(gap * exponent)) > alike_within;
        if (differs && gap * exponent <= 0) return false;
        is_near = is_near && !differs;
      } else if ((domain->varies() || is_beyond(*domain, other)) &&
                 (one == nullptr || other == nullptr ? one != other : *one != *other)) {
        return false;
      }
    }
    return is_near || or_larger;
  }

  bool is_smaller(const Inputs& asked, const Inputs& known) const {
    return std::ranges::any_of(axes_, [&](const InputAxis& axis) {
      const auto* number = std::get_if<double>(find_value(asked, axis.finished->input));
      const auto* other = std::get_if<double>(find_value(known, axis.finished->input));
      return axis.tells && number != nullptr && other != nullptr && (*number - *other) * axis.exponent < 0;
    });
  }

  // Whether some number of the run lies beyond the finished ones, on the side where the time grows.
  bool outgrows(const Inputs& known) const { return reaches(known, known); }

  // Whether the question goes as far in each such number.
  bool reaches(const Inputs& asked, const Inputs& known) const {
    bool any = false;
    for (const auto& [domain, exponent, tells] : axes_) {
      const auto* number = std::get_if<double>(find_value(asked, domain->input));
      const auto* far = std::get_if<double>(find_value(known, domain->input));
      const double side = tells && exponent < 0 ? -1 : 1;
      if (far == nullptr || !domain->has_numbers ||
          side * (*far - (side > 0 ? domain->max : domain->min)) <= 0)
        continue;
      if (number == nullptr || side * (domain->scaled(*far) - domain->scaled(*number)) > alike_within)
        return false;
      any = true;
    }
    return any;
  }

 private:
  static bool is_beyond(const Domain& finished, const Value* value) {
    const auto* number = std::get_if<double>(value);
    return finished.has_no_place(value) ||
           (number != nullptr && (*number < finished.min || *number > finished.max));
  }

  struct InputAxis {
    const Domain* finished;
    double exponent;
    bool tells;
  };

  std::vector<InputAxis> axes_;
};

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
  return {restricted(example.question.inputs, domains), std::exp(log_modelled_seconds(example)),
          example.lower_bound};
}

}  // namespace

Precedents find_precedents(const Inputs& inputs, const Regression::Parts& parts) {
  Precedents found;
  if (parts.long_runs.runs.empty()) return found;
  const RunComparison comparison(parts, parts.long_runs.exponents);
  for (const LongRun& run : parts.long_runs.runs) {
    const bool is_like = comparison.is_like(inputs, run.inputs, run.holds_for_larger);
    if (is_like && !(run.is_open_ended && comparison.is_smaller(inputs, run.inputs)))
      found.like.push_back(&run);
    else if (run.is_open_ended && (is_like || comparison.reaches(inputs, run.inputs)))
      found.reaches_a_stopped_one = true;
  }
  return found;
}

LongRuns find_long_runs(const std::vector<Example>& examples, const std::vector<bool>& unforeseen,
                        const Regression::Parts& parts) {
  const std::vector<Domain>& domains = parts.encoding.domains;
  std::vector<Question> questions;
  questions.reserve(examples.size());
  for (const Example& example : examples) questions.push_back({restricted(example.question.inputs, domains)});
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
  const RunComparison comparison(parts, found.exponents);
  for (const size_t index : chosen) {
    LongRun run = long_run_of(examples[index], domains);
    run.holds_for_larger = true;
    run.is_open_ended = unforeseen[index];
    for (size_t other = 0; other < examples.size(); ++other) {
      const Inputs& inputs = questions[other].inputs;
      if (examples[other].lower_bound || !comparison.is_like(inputs, run.inputs, true)) continue;
      const bool is_sooner = log_modelled_seconds(examples[other]) < log_modelled_seconds(examples[index]);
      if (is_sooner) run.holds_for_larger = false;
      if (!is_sooner || comparison.is_like(inputs, run.inputs, false)) run.is_open_ended = false;
      if (!run.holds_for_larger && !run.is_open_ended) break;
    }
    found.runs.push_back(std::move(run));
  }
  return found;
}

void add_long_run(LongRun run, Regression::Parts& parts) {
  LongRuns& known = parts.long_runs;
  if (known.runs.empty()) known.exponents = mean_exponents(parts, run.inputs);
  const RunComparison comparison(parts, known.exponents);
  // Amid or below the runs that have finished, it may have hung or met a slow node.
  run.holds_for_larger = comparison.outgrows(run.inputs);
  run.is_open_ended =
      run.was_cut_short && (run.holds_for_larger || read(parts, {{run.inputs}}).front().extrapolating);
  const auto settle = [&](LongRun& stopped, const LongRun& other) {
    if (stopped.is_open_ended && !other.was_cut_short &&
        comparison.is_like(other.inputs, stopped.inputs, stopped.holds_for_larger))
      stopped.is_open_ended = false;
  };
  for (LongRun& earlier : known.runs) {
    settle(earlier, run);
    settle(run, earlier);
  }
  known.runs.push_back(std::move(run));
}

Regression with_later_runs(const Regression& regression, const std::vector<Example>& later) {
  Regression::Parts parts = regression.parts();
  for (const Example& example : with_sizes(later, parts.encoding.domains))
    add_long_run(long_run_of(example, parts.encoding.domains), parts);
  return Regression::of(std::move(parts));
}

}  // namespace perfcast::models
