// Trains on some counts of measured scaling series and predicts the others, beside Amdahl's law. No app's own
// series have a say in the prior that it is predicted with.
//
//   bench_scaling DATA_FOLDER
#include <fmt/format.h>

#include <functional>
#include <map>

#include "base/number.h"
#include "base/statistics.h"
#include "bench/scaling/prior.h"
#include "forecast/parameters/parameters.h"
#include "forecast/training/training.h"
#include "models/regression/counts.h"

namespace perfcast::bench {
namespace {

using models::Rung;
using Rungs = std::vector<Rung>;

// seconds = serial + parallel / count, by least relative squares, with neither part below 0.
double amdahl_seconds(const Rungs& rungs, double count) {
  double ss = 0, sp = 0, pp = 0, s1 = 0, p1 = 0;
  for (const Rung& rung : rungs) {
    const double s = 1 / rung.seconds;
    const double p = s / rung.count;
    ss += s * s;
    sp += s * p;
    pp += p * p;
    s1 += s;
    p1 += p;
  }
  const double serial = (s1 * pp - p1 * sp) / (ss * pp - sp * sp);
  const double parallel = (p1 * ss - s1 * sp) / (ss * pp - sp * sp);
  return serial < 0 ? p1 / pp / count : parallel < 0 ? s1 / ss : serial + parallel / count;
}

// As `train` does it. None if it refuses.
std::optional<models::Model> train_on(const Series& series, const Rungs& known,
                                      const models::ScalingPrior& prior) try {
  std::vector<base::Run> runs = series.runs;
  std::erase_if(runs, [&](const base::Run& run) {
    return std::ranges::count(known, base::parse_number(run.params.at("ranks")), &Rung::count) == 0;
  });
  models::Model model =
      forecast::train(forecast::plain_runs(series.app, "", runs), 0, [](const std::string&) {});
  model.by_parameters->regression = models::with_prior(model.by_parameters->regression, prior);
  return model;
} catch (const base::Error&) {
  return std::nullopt;
}

struct Tally {
  std::vector<double> errors, of_amdahl, widths, slacks;
  size_t inside = 0, held = 0;

  void add(const models::Prediction& said, double by_amdahl, double measured) {
    errors.push_back(std::abs(said.seconds / measured - 1));
    of_amdahl.push_back(std::abs(by_amdahl / measured - 1));
    widths.push_back(said.high / said.low);
    inside += static_cast<size_t>(said.low <= measured && measured <= said.high);
    if (said.no_limit) return;
    slacks.push_back(said.limit / measured);
    held += static_cast<size_t>(measured <= said.limit);
  }
};

struct Trial {
  const char* name;
  std::function<Rungs(Rungs)> known;
};

void run_trial(const char* group, const Trial& trial, const std::vector<Series>& all,
               const std::map<std::string, models::ScalingPrior>& priors, const auto& is_chosen) {
  std::map<std::string, Tally> tallies;
  size_t refused = 0;
  for (const Series& series : all) {
    if (!is_chosen(series)) continue;
    const Rungs known = trial.known(series.rungs);
    const auto model = train_on(series, known, priors.at(series.app));
    refused += static_cast<size_t>(!model);
    for (const Rung& asked : model ? series.rungs : Rungs()) {
      if (std::ranges::count(known, asked.count, &Rung::count) > 0) continue;
      const double ratio = std::max(asked.count / known.back().count, known.front().count / asked.count);
      const char* reach = ratio < 1    ? "between"
                          : ratio <= 2 ? "to 2 times"
                          : ratio <= 4 ? "to 4, past 2"
                                       : "yet further";
      const models::Prediction said =
          forecast::predict_from_parameters(*model, {{"ranks", fmt::to_string(asked.count)}}, 0.9);
      tallies[reach].add(said, amdahl_seconds(known, asked.count), asked.seconds);
      if (ratio > 1 && ratio <= 4)
        tallies["all to 4 times"].add(said, amdahl_seconds(known, asked.count), asked.seconds);
    }
  }
  for (const auto& [reach, tally] : tallies) {
    fmt::print("| {} | {} | {} | {} | {} | {:.1f}% | {:.1f}% | {} | {:.1f} | {} of {} | {:.1f} |\n", group,
               trial.name, reach, refused, tally.errors.size(), 100 * base::median(tally.errors),
               100 * base::median(tally.of_amdahl), tally.inside, base::median(tally.widths), tally.held,
               tally.slacks.size(), tally.slacks.empty() ? NAN : base::median(tally.slacks));
  }
}

void run(const std::filesystem::path& folder) {
  const std::vector<Series> all = read_series(folder);
  std::map<std::string, models::ScalingPrior> priors;
  fmt::print("| left out | carry | bend | spread above | spread below | widening |\n");
  const auto fit = [&](const std::string& app, bool is_shown) {
    const models::ScalingPrior& prior = priors[app] = fit_prior(all, app);
    if (is_shown)
      fmt::print("| {} | {:.3f} | {:.3f} | {:.3f} | {:.3f} | {:.3f} |\n", app, prior.carry, prior.bend,
                 prior.spread_above, prior.spread_below, prior.widening);
  };
  fit("none", true);
  for (const Series& series : all) {
    if (!priors.contains(series.app)) fit(series.app, series.is_hpc);
  }
  const auto smallest = [](size_t counts) {
    return [counts](Rungs rungs) {
      rungs.resize(std::min(counts, rungs.size()));
      return rungs;
    };
  };
  const std::vector<Trial> upwards = {{"the 4 smallest", smallest(4)}, {"the 3 smallest", smallest(3)}};
  std::vector<Trial> trials = upwards;
  trials.push_back(
      {"the 3rd to 5th", [](const Rungs& rungs) { return Rungs{rungs.at(2), rungs.at(3), rungs.at(4)}; }});
  trials.push_back({"the 1st, 3rd and 5th",
                    [](const Rungs& rungs) { return Rungs{rungs.at(0), rungs.at(2), rungs.at(4)}; }});
  fmt::print(
      "\n| series | trained counts | asked | refused | cases | error | Amdahl's | inside 90% | high / low | "
      "limits held | limit / time |\n");
  for (const Trial& trial : trials)
    run_trial("HPC", trial, all, priors, [](const Series& series) { return series.is_hpc; });
  for (const char* group : {"dataflow", "train", "lulesh"}) {
    for (const Trial& trial : upwards)
      run_trial(group, trial, all, priors,
                [&](const Series& series) { return series.app.starts_with(group); });
  }
}

}  // namespace
}  // namespace perfcast::bench

int main(int argc, char** argv) try {
  if (argc != 2) throw perfcast::base::BadInput("usage: bench_scaling DATA_FOLDER");
  perfcast::bench::run(argv[1]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
