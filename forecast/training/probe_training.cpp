#include "forecast/training/probe_training.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <ranges>

#include "forecast/estimate/inputs.h"
#include "forecast/progress/phases.h"
#include "forecast/progress/whole_run.h"
#include "forecast/training/memory_training.h"
#include "forecast/training/probe_examples.h"

namespace perfcast::forecast {
namespace {

// More than this between equal runs is seldom noise: the size of the work then shows only in the pace.
constexpr double largest_noise = 0.2;

// With fewer runs, what values and counts cannot explain is mostly their lack, so the source's noise is
// taken.
constexpr ptrdiff_t runs_behind_noise = 20;
// Of a source's drivers, by their shares.
constexpr double largest_lost_share = 0.5;

bool is_timing(const std::string& input) { return ProbeInput::named(input).is_timing(); }

// Memory follows from values and counts.
std::optional<models::MemoryModel> train_memory_on_probes(std::vector<models::Example> examples,
                                                          const std::vector<std::string>& run_ids,
                                                          const RunPeaks& peaks, models::FitOptions options) {
  for (models::Example& example : examples)
    std::erase_if(example.question.inputs, [](const auto& input) { return is_timing(input.first); });
  options.estimates.clear();
  return train_memory(examples, run_ids, peaks, options);
}

// What values and counts alone cannot explain of the runs' times is taken for the machine's noise.
double estimate_noise(std::vector<models::Example> examples, models::FitOptions options) {
  double work_share = 0;
  for (models::Example& example : examples) {
    std::erase_if(example.question.inputs, [](const auto& input) { return is_timing(input.first); });
    work_share += (1 - example.question.elapsed / example.seconds) / static_cast<double>(examples.size());
  }
  std::erase_if(options.estimates, is_timing);
  const double deviations_in_mean_error = std::sqrt(2 / std::numbers::pi);
  return std::min(models::Regression::fit(examples, options).error() / deviations_in_mean_error / work_share,
                  largest_noise);
}

std::map<std::string, std::string> kept_features(const models::ProbeModel& model) {
  std::vector<std::string> names = features_of_loop(model.point.main_loop);
  names.push_back(model.point.anchor);
  for (const models::Driver& driver : model.regression.drivers())
    std::ranges::copy(ProbeInput::named(driver.input).features(), std::back_inserter(names));
  if (model.course) std::ranges::copy(std::views::keys(model.course->values), std::back_inserter(names));
  std::map<std::string, std::string> kept;
  for (const std::string& name : names) {
    // A bound is recorded only along with its loop.
    const trace::FeatureName split = trace::split_name(name);
    for (const std::string& feature :
         {name, std::string(split.quantity == trace::Quantity::bound ? split.subject : name)}) {
      if (const auto placed = model.features.find(feature); placed != model.features.end())
        kept.insert(*placed);
    }
  }
  return kept;
}

bool any_has(const std::vector<models::Example>& examples, const std::string& input) {
  return std::ranges::any_of(
      examples, [&](const models::Example& example) { return example.question.inputs.contains(input); });
}

// Whether the source still sees most of what its predictions depend on.
bool can_read(const models::ProbeModel& source, const std::vector<models::Example>& examples) {
  double lost = 0;
  for (const models::Driver& driver : source.regression.drivers())
    lost += any_has(examples, driver.input) ? 0 : driver.share;
  return lost <= largest_lost_share;
}

// What few runs left alone is no constant if the source has seen it vary.
void transfer(const models::ProbeModel& source, const std::vector<models::Example>& examples,
              models::FitOptions options, models::ProbeModel& model) {
  std::ranges::copy_if(options.preferred, std::back_inserter(options.added),
                       [&](const std::string& input) { return source.constants.contains(input); });
  model.regression = models::Regression::fit(examples, options, source.regression);
  if (model.regression.help()->weight > 0)
    std::erase_if(model.constants,
                  [&](const auto& constant) { return !source.constants.contains(constant.first); });
}

}  // namespace

bool shares_features(const models::ProbeModel& source, const TrainingRuns& runs) {
  return std::ranges::any_of(runs.timelines, [&](const collector::Timeline& timeline) {
    const auto has_file = [&](const trace::Trace& process) {
      return std::ranges::any_of(process.sources, [&](const auto& file) {
        return source.sources.contains(trace::source_name(file.first));
      });
    };
    return source.features.empty() ? std::ranges::any_of(timeline.traces, has_file)
                                   : std::ranges::any_of(source.features, [&](const auto& kept) {
                                       return has_feature(timeline, kept.first);
                                     });
  });
}

std::optional<models::ProbeModel> train_on_probes(const TrainingRuns& runs, uint64_t seed,
                                                  const base::Warn& warn, const models::ProbeModel* source) {
  auto seen = probe_examples(runs, seed, warn, source);
  if (!seen) return std::nullopt;
  auto& [examples, run_ids, options, model] = *seen;
  if (source && !can_read(*source, examples)) {
    warn(
        "the runs are too short to show what the source's probe reads, or the program has changed too much; "
        "the probe's model does without the source");
    return train_on_probes(runs, seed, warn, nullptr);
  }
  if (source) {
    transfer(*source, examples, options, model);
  } else {
    model.regression = models::Regression::fit(examples, options);
  }
  model.memory = train_memory_on_probes(examples, run_ids, runs.peaks, options);
  if (std::ranges::any_of(model.regression.drivers(), is_timing, &models::Driver::input)) {
    const bool few =
        source && std::ranges::count(examples, false, &models::Example::lower_bound) < runs_behind_noise;
    model.noise = few ? source->noise : estimate_noise(std::move(examples), options);
  }
  const std::vector<models::Driver> drivers = model.regression.drivers();
  if (std::ranges::count(drivers, ProbeInput{InputKind::phases}.name(), &models::Driver::input) == 0)
    model.course.reset();
  model.features = kept_features(model);
  return std::move(model);
}

}  // namespace perfcast::forecast
