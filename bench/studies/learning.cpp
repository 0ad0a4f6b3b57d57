// Measures `learn` on tables of measured times, and prints a Markdown table.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "active_learning/learner.h"
#include "forecast/parameters/parameters.h"
#include "forecast/training/training.h"
#include "study/runners/table.h"

namespace {

using namespace perfcast;
using active_learning::Aim;
using active_learning::Learner;
using study::History;
using study::Point;

constexpr size_t random_runs = 100;
constexpr size_t most_tested = 1000;
constexpr double confidence = 0.9;
// Between the shares of the random runs' time that `learn` is given.
constexpr double share_step = 1.5;
constexpr int most_steps = 12;
// Ends a study whose target is out of reach.
constexpr size_t most_runs_to_target = 400;

class Lottery : public study::Strategy {
 public:
  Lottery(const study::Space& space, uint64_t seed) {
    study::Random random(seed);
    points_ = space.sample(random_runs, random);
  }
  std::optional<study::Request> ask(const History& history) override {
    if (history.configurations() == points_.size()) return std::nullopt;
    return study::Request{points_[history.configurations()]};
  }

 private:
  std::vector<Point> points_;
};

models::Model train(std::vector<base::Run> runs) {
  return forecast::train(forecast::plain_runs("table", "", std::move(runs)), 0, [](const std::string&) {});
}

struct Score {
  double error = 0;
  double inside = 0;  // the share of runs in their intervals
};

class Bench {
 public:
  Bench(const std::filesystem::path& file, Aim::Part part)
      : measurements_(study::measurements_in(base::read_table(file))), part_(part) {
    for (const auto& [point, rows] : measurements_.rows) {
      if (rows.front().seconds) tested_.emplace_back(*rows.front().seconds, point);
    }
    if (part == Aim::Part::fast) {
      std::ranges::sort(tested_);
      tested_.resize(static_cast<size_t>(active_learning::fast_share * static_cast<double>(tested_.size())));
    }
    std::ranges::shuffle(tested_, study::Random());
    tested_.resize(std::min(tested_.size(), most_tested));
  }

  const study::Problem& problem() const { return measurements_.problem; }
  active_learning::Plan plan(uint64_t seed) const { return {.aim = {part_}, .seed = seed}; }

  History run(study::Strategy& strategy, const study::Budget& budget = {}) const {
    study::TableRunner runner(measurements_);
    study::Loop loop(problem(), runner);
    loop.run(strategy, budget);
    return loop.history();
  }

  // On rows that the history lacks.
  Score score(const models::Regression& model, const History& history) const {
    std::vector<models::Question> questions;
    std::vector<double> times;
    for (const auto& [seconds, point] : tested_) {
      if (history.has(point)) continue;
      questions.push_back({forecast::inputs_from(problem().space.params_of(point))});
      times.push_back(seconds);
    }
    const std::vector<models::Prediction> predictions = model.predict(questions, confidence);
    const auto count = static_cast<double>(times.size());
    Score score;
    for (size_t row = 0; row < times.size(); ++row) {
      score.error += std::abs(predictions[row].seconds / times[row] - 1) / count;
      score.inside +=
          predictions[row].low <= times[row] && times[row] <= predictions[row].high ? 1 / count : 0;
    }
    return score;
  }

  // Of a model of the trials; infinite if they are too few.
  double error_of(const History& history) const {
    std::vector<base::Run> runs = active_learning::runs_of(history, {});
    if (runs.size() < models::minimum_examples) return INFINITY;
    return score(train(std::move(runs)).by_parameters->regression, history).error;
  }

 private:
  study::Measurements measurements_;
  Aim::Part part_;
  std::vector<std::pair<double, Point>> tested_;
};

struct Seeds {
  uint64_t first = 0;
  uint64_t count = 0;

  template <typename Measure>
  double mean(const Measure& measure) const {
    double sum = 0;
    for (uint64_t seed = first; seed < first + count; ++seed) sum += measure(seed);
    return sum / static_cast<double>(count);
  }
};

// Walks along the mean error of `learn` from a share of the time, until it crosses that of the random runs.
void measure_saving(const Bench& bench, const Seeds& seeds, double share) {
  double random_seconds = 0;
  const double random_error = seeds.mean([&](uint64_t seed) {
    Lottery lottery(bench.problem().space, seed);
    const History history = bench.run(lottery);
    random_seconds += history.spent_seconds() / static_cast<double>(seeds.count);
    return bench.error_of(history);
  });
  const auto error_at = [&](double part) {
    return seeds.mean([&](uint64_t seed) {
      active_learning::Plan plan = bench.plan(seed);
      plan.budget.seconds = part * random_seconds;
      Learner learner(bench.problem(), plan);
      return bench.error_of(bench.run(learner, plan.budget));
    });
  };
  double error = error_at(share);
  fmt::print(" {:.1f}% | {:.2f} | {:.1f}% |", 100 * random_error, share, 100 * error);
  const double step = error > random_error ? share_step : 1 / share_step;
  for (int count = 0; count < most_steps; ++count) {
    const double next = error_at(share * step);
    if ((next > random_error) != (error > random_error)) {
      const double between = std::log(error / random_error) / std::log(error / next);
      return fmt::print(" {:.2f} |\n", share * std::pow(step, std::isfinite(between) ? between : 1));
    }
    error = next;
    share *= step;
  }
  fmt::print(" beyond {:.2f} |\n", share);
}

void measure_stops(const Bench& bench, const Seeds& seeds, double target) {
  double stops = 0;
  double within = 0;
  Score sum;
  double estimates = 0;
  const double runs = seeds.mean([&](uint64_t seed) {
    active_learning::Plan plan = bench.plan(seed);
    plan.target_error = target;
    plan.budget.runs = most_runs_to_target;
    Learner learner(bench.problem(), plan, {train});
    const History history = bench.run(learner, plan.budget);
    if (learner.finish(history) == Learner::Ending::target) {
      const models::Regression& model = learner.curve().stages().back().model.by_parameters->regression;
      const Score score = bench.score(learner.curve().calibrated(model, history), history);
      ++stops;
      within += score.error <= 1.25 * target ? 1 : 0;
      sum.error += score.error;
      sum.inside += score.inside;
      estimates += learner.latest_estimate(history)->error;
    }
    return static_cast<double>(history.trials().size());
  });
  fmt::print(" {:g}% | {:.0f} | {} of {} | {:.1f}% | {:.1f}% | {:.1f}% |\n", 100 * target, runs, within,
             stops, 100 * estimates / stops, 100 * sum.error / stops, 100 * sum.inside / stops);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() < 6 || words.size() % 2 != 0 || (words[0] != "saving" && words[0] != "stops")) {
    fmt::print(stderr,
               "usage: bench_learning saving|stops whole|fast SEEDS FOLDER NAME NUMBER [NAME NUMBER]...\n"
               "  FOLDER holds each NAME.csv.xz. NUMBER is the share of the time to start from, or the "
               "target error.\n");
    return 2;
  }
  const bool is_saving = words[0] == "saving";
  const Seeds seeds{1, std::stoull(words[2])};
  fmt::print("{}", is_saving ? "| space | error of 100 random runs | at a share of | learn's error | share "
                               "for the same error |\n"
                               "| --- | ---: | ---: | ---: | ---: |\n"
                             : "| space | target | runs | stops within 1.25 times | estimate | true error | "
                               "in the 90% interval |\n"
                               "| --- | ---: | ---: | ---: | ---: | ---: | ---: |\n");
  for (size_t place = 4; place < words.size(); place += 2) {
    const Bench bench(std::filesystem::path(words[3]) / (words[place] + ".csv.xz"),
                      words[1] == "fast" ? Aim::Part::fast : Aim::Part::whole);
    fmt::print("| {} |", words[place]);
    (is_saving ? measure_saving : measure_stops)(bench, seeds, std::stod(words[place + 1]));
    std::fflush(stdout);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
