// Regression::fit with a source: a bridge from it, blended with a model of the new runs alone.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/normal.h"
#include "models/data/folds.h"
#include "models/data/sizes.h"
#include "models/regression/drivers.h"
#include "models/regression/parts.h"
#include "models/regression/training.h"
#include "models/transfer/domains.h"

namespace perfcast::models {
namespace {

// A bridge costs the cube of its runs. Beyond these, the new runs' own model needs little help.
constexpr size_t most_bridge_runs = 300;
constexpr size_t most_repeats = 10;
constexpr size_t most_other_runs = 2000;
// The blend's weight is an average over so many, each counting by the likelihood of its held-out errors.
constexpr int blend_steps = 20;
// The log prior odds of the bridge alone against the own model alone: for a source with all the weight, and
// for one driver per run. With so few runs a model's errors are heavy-tailed, and mostly look too small.
constexpr double source_lead = 1;
constexpr double few_runs_lead = 50;
// Where it has runs enough, the own model is the safe choice: it is what the user would have without a
// source.
constexpr double own_lead = 4;
constexpr double least_source_blend = 0.1;
// A source that must be scaled up further only happens to fit. Noise of this size is not held against it.
constexpr double steepest_slope = 2;
constexpr double usual_noise = 0.1;
// Above this weight, what the source was trained on counts as trained.
constexpr double trusted_weight = 0.5;

// The examples in random order: those that the bridge is fitted to, with their groups of repeats, and others.
struct BridgeRuns {
  std::vector<size_t> fitted;
  std::vector<size_t> groups;
  std::vector<size_t> others;
};

BridgeRuns choose_runs(const std::vector<Example>& examples, uint64_t seed) {
  const std::vector<std::vector<size_t>> groups = repeat_groups(examples);
  BridgeRuns choice;
  for (const size_t group : shuffled_indices(groups.size(), seed)) {
    const bool has_room = choice.fitted.size() < most_bridge_runs;
    size_t repeats = 0;
    for (const size_t index : groups[group]) {
      if (!has_room || examples[index].lower_bound) {
        if (choice.others.size() < most_other_runs) choice.others.push_back(index);
      } else if (++repeats <= most_repeats) {
        choice.fitted.push_back(index);
        choice.groups.push_back(group);
      }
    }
  }
  return choice;
}

BridgeFit build_bridge(Transfer& transfer, const std::vector<size_t>& groups, uint64_t seed) {
  const std::vector<BridgePoint> places = transfer.places_of(transfer.runs);
  const BridgeLayout layout = lay_out(transfer, places);
  BridgeFit fit = fit_bridge(layout, places, transfer.log_seconds, groups, seed);
  transfer.bridge = Bridge(layout, places, transfer.log_seconds, fit.draws);
  return fit;
}

// A source whose own source was transferred is bridged anew from the best plain model behind it, so that a
// chain of any length holds two bridges.
Regression shortened(const Regression& source, uint64_t seed) {
  const auto& transfer = source.parts().transfer;
  if (!transfer || !transfer->source.parts().transfer) return source;
  const Transfer& skipped = *transfer->source.parts().transfer;
  Transfer direct = *transfer;
  direct.source = skipped.own && skipped.own_weight > trusted_weight ? *skipped.own : skipped.source;
  std::vector<size_t> groups(direct.runs.size());
  std::iota(groups.begin(), groups.end(), 0);
  build_bridge(direct, groups, seed);
  Regression::Parts parts = source.parts();
  parts.transfer = std::make_shared<const Transfer>(std::move(direct));
  return Regression::of(std::move(parts));
}

// A run as seen by a bridge, and by an own model, that were fitted without it.
struct Tested {
  const Example* example = nullptr;
  Guess guess;
  std::optional<double> own_error;

  double error(double own_weight) const {
    const double truth = log_modelled_seconds(*example);
    return truth - (own_error ? blend(guess, truth - *own_error, own_weight) : guess.log_seconds);
  }
};

double find_own_weight(const std::vector<Tested>& runs, const Regression& own, double source_weight) {
  const double crowding = static_cast<double>(own.drivers().size()) / static_cast<double>(runs.size());
  const double lead = source_lead * source_weight + few_runs_lead * std::pow(crowding, 3) - own_lead;
  std::vector<double> scores;
  for (int step = 0; step <= blend_steps; ++step) {
    const double weight = static_cast<double>(step) / blend_steps;
    double sum = 1e-9;
    double count = 0;
    for (const Tested& run : runs) {
      if (run.example->lower_bound) continue;
      sum += std::abs(run.error(weight));
      ++count;
    }
    scores.push_back(-count * std::log(sum) - weight * lead);
  }
  const double best = std::ranges::max(scores);
  double total = 0;
  double sum = 0;
  for (int step = 0; step <= blend_steps; ++step) {
    total += std::exp(scores[step] - best);
    sum += std::exp(scores[step] - best) * step / blend_steps;
  }
  return sum / total < least_source_blend ? 0 : sum / total > 1 - least_source_blend ? 1 : sum / total;
}

// A time-out joins only where the bridge would pass below it, and then with a time beyond its bound.
void add_timeouts(Transfer& transfer, const std::vector<Tested>& tested) {
  const size_t before = transfer.runs.size();
  for (const Tested& run : tested) {
    if (!run.example->lower_bound || run.error(0) < 0 || transfer.runs.size() >= most_bridge_runs) continue;
    const double deviation = std::sqrt(run.guess.variance);
    transfer.runs.push_back(transfer.restricted(run.example->question));
    transfer.log_seconds.push_back(run.guess.log_seconds +
                                   deviation * base::normal_mean_above(run.error(0) / deviation));
  }
  if (transfer.runs.size() == before) return;
  transfer.bridge = Bridge(transfer.bridge.layout(), transfer.places_of(transfer.runs), transfer.log_seconds,
                           transfer.bridge.draws());
}

void validate(const std::vector<Tested>& tested, Transfer& transfer, Regression::Parts& parts) {
  double logs = 0;
  for (const Tested& run : tested) logs += std::log(run.guess.variance);
  transfer.usual_variance = std::exp(logs / static_cast<double>(tested.size()));
  std::vector<double> errors;
  double finished = 0;
  for (const Tested& run : tested) {
    const double error = run.error(transfer.own_weight);
    if (!run.example->lower_bound || error > 0)
      errors.push_back(error / std::sqrt(run.guess.variance / transfer.usual_variance));
    if (run.example->lower_bound) continue;
    parts.error += relative_error(*run.example, error);
    ++finished;
  }
  parts.error /= finished;
  parts.calibration = calibrate(std::move(errors));
}

// The median of the runs' log seconds less the source's.
double usual_offset(const Transfer& transfer) {
  std::vector<double> offsets;
  for (const BridgePoint& place : transfer.places_of(transfer.runs))
    offsets.push_back(transfer.log_seconds[offsets.size()] - place.source);
  std::ranges::sort(offsets);
  return std::midpoint(offsets[offsets.size() / 2], offsets[(offsets.size() - 1) / 2]);
}

// Like a correlation of the runs' log seconds with the source's. A bridge can undo a source that misleads, or
// do well on one that is flat, and that is no credit to the source.
double agreement(const Transfer& transfer) {
  const std::vector<BridgePoint> places = transfer.places_of(transfer.runs);
  const auto count = static_cast<double>(places.size());
  const double mean = std::reduce(transfer.log_seconds.begin(), transfer.log_seconds.end()) / count;
  double old_squares = 1e-12, new_squares = 0, products = 0;
  for (size_t run = 0; run < places.size(); ++run) {
    const double old_gap = places[run].source - transfer.bridge.layout().centre;
    const double new_gap = transfer.log_seconds[run] - mean;
    old_squares += old_gap * old_gap;
    new_squares += new_gap * new_gap;
    products += old_gap * new_gap;
  }
  const double slope = std::clamp(products / old_squares, 0.0, steepest_slope);
  const double explained = slope * (2 * products - slope * old_squares);
  const double forgiven = count * usual_noise * usual_noise;
  return std::sqrt((explained + forgiven) / (new_squares + forgiven));
}

// Sets the trained ranges and the drivers.
void describe(const std::vector<Example>& examples, bool trusted, Regression::Parts& parts) {
  const Transfer& transfer = *parts.transfer;
  std::vector<Domain> asked = transfer.encoding.domains;
  if (transfer.own) add_missing(asked, transfer.own->parts().encoding.domains);
  const auto [shortest, longest] = std::ranges::minmax(examples, {}, log_modelled_seconds);
  parts.shortest = log_modelled_seconds(shortest);
  parts.longest = log_modelled_seconds(longest);
  parts.encoding.domains = asked;
  if (trusted) {
    parts.shortest = std::min(parts.shortest, transfer.source.parts().shortest + std::log(parts.help->ratio));
    parts.longest = std::max(parts.longest, transfer.source.parts().longest + std::log(parts.help->ratio));
  } else {
    for (Domain& domain : find_domains(examples)) {
      const auto known = std::ranges::find(parts.encoding.domains, domain.input, &Domain::input);
      if (known != parts.encoding.domains.end()) *known = std::move(domain);
    }
  }
  parts.drivers = find_drivers(examples, asked, [&](const std::vector<Question>& questions) {
    std::vector<double> logs;
    for (const Reading& reading : read(parts, questions)) logs.push_back(reading.log_seconds);
    return logs;
  });
}

// A program's law travels between machines, so what may happen beyond the data is as the model with more
// weight has it. A source of an older format does not say, and every input then counts as never varied.
void borrow_excess(const std::vector<Example>& examples, bool trusted, Regression::Parts& parts) {
  const Transfer& transfer = *parts.transfer;
  const Regression::Parts& source = transfer.source.parts();
  parts.grounds = of_finished(parts.encoding.domains, examples);
  if (trusted) widen_all(parts.grounds, source.grounds.empty() ? source.encoding.domains : source.grounds);
  if (trusted) parts.forecast_deviation = source.forecast_deviation;
  const bool follows_own = transfer.own && (!trusted || source.excess.empty());
  parts.excess = follows_own ? transfer.own->parts().excess : source.excess;
  parts.word_reaches =
      trusted ? source.word_reaches : find_word_reaches(examples, parts.grounds, parts.drivers);
  parts.conditions = trusted ? source.conditions : find_conditions(examples, parts.encoding.domains);
}

// What did not finish there is not known to finish here, unless a run here has come as far.
void borrow_stopped_runs(const std::vector<Example>& examples, Regression::Parts& parts) {
  const std::vector<Domain> finished = of_finished(parts.encoding.domains, examples);
  // A job that a probe saw only in part is unknown, whatever has run around it.
  const bool is_of_probes = parts.transfer->source.parts().forecast_deviation.has_value();
  for (LongRun run : parts.transfer->source.parts().long_runs.runs) {
    if (!run.is_open_ended || (!is_of_probes && measure_novelty(finished, run.inputs).outside.empty()))
      continue;
    run.seconds *= parts.help->ratio;
    add_long_run(std::move(run), parts);
    parts.long_runs.runs.back().is_open_ended |= is_of_probes;
  }
}

std::vector<bool> find_unforeseen(const std::vector<Tested>& tested, const std::vector<Example>& examples,
                                  const Transfer& transfer) {
  std::vector<double> errors;
  for (const Tested& run : tested) {
    if (!run.example->lower_bound) errors.push_back(run.error(transfer.own_weight));
  }
  const Calibration calibration = calibrate(std::move(errors));
  std::vector<bool> unforeseen(examples.size());
  for (const Tested& run : tested) {
    if (run.example->lower_bound)
      unforeseen[run.example - examples.data()] = is_unforeseen(run.error(0), calibration);
  }
  return unforeseen;
}

}  // namespace

Regression Regression::fit(const std::vector<Example>& given, const FitOptions& options,
                           const Regression& source) {
  const std::vector<Example> examples = with_sizes(given, source.parts().encoding.domains);
  check_examples(examples, minimum_examples_with_source);
  Transfer transfer{.encoding = make_encoding(joint_domains(examples, options, source))};
  transfer.source = shortened(source, options.seed);
  const BridgeRuns choice = choose_runs(examples, options.seed);
  for (const size_t index : choice.fitted) {
    transfer.runs.push_back(transfer.restricted(examples[index].question));
    transfer.log_seconds.push_back(log_modelled_seconds(examples[index]));
  }
  BridgeFit fit = build_bridge(transfer, choice.groups, options.seed);
  std::vector<Question> others;
  others.reserve(choice.others.size());
  for (const size_t index : choice.others) others.push_back(examples[index].question);
  std::ranges::copy(transfer.bridge.predict(transfer.places_of(others)), std::back_inserter(fit.held_out));

  std::optional<Regression> own;
  if (static_cast<size_t>(std::ranges::count(examples, false, &Example::lower_bound)) >= minimum_examples)
    own = fit_and_validate(examples, options);
  std::vector<Tested> tested;
  for (size_t place = 0; place < fit.held_out.size(); ++place) {
    const size_t fitted = choice.fitted.size();
    const size_t index = place < fitted ? choice.fitted[place] : choice.others[place - fitted];
    const std::optional<double> own_error = own ? own->parts().held_out[index] : std::nullopt;
    if (!own || own_error) tested.push_back({&examples[index], fit.held_out[place], own_error});
  }
  if (own) transfer.own_weight = find_own_weight(tested, *own, fit.source_weight);
  const Help help{.weight = fit.source_weight * (1 - transfer.own_weight) * agreement(transfer),
                  .ratio = std::exp(usual_offset(transfer)),
                  .error_alone = own ? std::optional(own->error()) : std::nullopt,
                  .source_examples = source.examples()};
  if (transfer.own_weight == 1) {
    Parts parts = own->parts();
    parts.help = help;
    return of(std::move(parts));
  }
  if (transfer.own_weight > 0) transfer.own = own;
  add_timeouts(transfer, tested);
  Parts parts{.examples = examples.size(), .help = help};
  validate(tested, transfer, parts);
  parts.held_out.resize(examples.size());
  for (const Tested& run : tested)
    parts.held_out[run.example - examples.data()] = run.error(transfer.own_weight);
  parts.transfer = std::make_shared<const Transfer>(std::move(transfer));
  describe(examples, help.weight > trusted_weight, parts);
  if (!options.select) borrow_excess(examples, help.weight > trusted_weight, parts);
  parts.long_runs = find_long_runs(examples, find_unforeseen(tested, examples, *parts.transfer), parts);
  if (help.weight > trusted_weight) borrow_stopped_runs(examples, parts);
  return of(std::move(parts));
}

}  // namespace perfcast::models
