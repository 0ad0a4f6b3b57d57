// Trains on one store's runs and predicts another's from their traces, beside plain XGBoost on the same
// inputs. Nothing is run, so a change to the model can be judged on recorded runs in seconds.
#include <fmt/format.h>

#include <cmath>

#include "base/number.h"
#include "bench/models/plain_trees.h"
#include "forecast/estimate/observation.h"
#include "forecast/parameters/parameters.h"
#include "forecast/progress/whole_run.h"
#include "forecast/training/training.h"

namespace {

using namespace perfcast;

constexpr double confidence = 0.9;

void warn(const std::string& sentence) { fmt::print(stderr, "warning: {}\n", sentence); }

std::vector<models::Example> examples_in(const std::string& folder, const models::Model& model,
                                         double least_seconds) {
  const collector::Store store(folder, warn);
  std::vector<models::Example> examples;
  for (const base::Run& run : store.runs({model.app, model.machine})) {
    if (run.status != base::Status::ok || *run.seconds < least_seconds) continue;
    if (!model.by_probe) {
      examples.push_back({{forecast::inputs_from(run.params)}, *run.seconds});
    } else if (const auto seen =
                   forecast::observe(forecast::stage_of(store.timeline(run), model.by_probe->point.stage),
                                     model.by_probe->point.main_loop, true)) {
      examples.push_back({seen->question, *run.seconds});
    }
  }
  return examples;
}

forecast::TrainingRuns runs_in(const std::string& folder, const std::string& app) {
  const collector::Store store(folder, warn);
  return forecast::gather_runs(store, app, store.machine_of(app, std::nullopt));
}

}  // namespace

int main(int argc, char** argv) try {
  const std::optional<double> least_seconds = argc == 5 ? base::parse_number(argv[4]) : 0;
  if (argc < 4 || argc > 5 || !least_seconds) {
    fmt::print(stderr, "usage: bench_probe_models APP TRAINING_STORE TEST_STORE [LEAST_SECONDS]\n");
    return 2;
  }
  const models::Model model = forecast::train(runs_in(argv[2], argv[1]), 0, warn);

  const std::vector<models::Example> tested = examples_in(argv[3], model, *least_seconds);
  double error = 0;
  double bias = 0;
  double inside = 0;
  double width = 0;
  for (const models::Example& example : tested) {
    const models::Prediction prediction =
        model.by_probe ? predict(*model.by_probe, example.question, confidence)
                       : model.by_parameters->regression.predict({example.question}, confidence).front();
    error += std::abs(prediction.seconds / example.seconds - 1);
    bias += prediction.seconds / example.seconds - 1;
    inside += prediction.low <= example.seconds && example.seconds <= prediction.high ? 1 : 0;
    width += (prediction.high - prediction.low) / prediction.seconds;
  }
  const double plain = bench::plain_errors(examples_in(argv[2], model, 0), tested, bench::default_boosting());
  const auto runs = static_cast<double>(tested.size());
  fmt::print(
      R"({{"runs": {}, "error": {:.3f}, "bias": {:.3f}, "inside": {:.2f}, "width": {:.2f}, "plain_error": {:.3f}}})"
      "\n",
      runs, error / runs, bias / runs, inside / runs, width / runs, plain / runs);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
