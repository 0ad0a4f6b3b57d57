#include "tests/models/synthetic.h"

#include <cmath>
#include <string>

namespace perfcast::tests {
namespace {

constexpr double startup_seconds = 0.3;

std::string junk_name(size_t index) { return "junk" + std::to_string(index); }

}  // namespace

double Stencil::uniform(double low, double high) {
  return std::uniform_real_distribution(low, high)(random_);
}

double Stencil::noise(double deviation) { return std::exp(deviation * std::normal_distribution()(random_)); }

std::vector<models::Example> Stencil::runs(size_t count, double shortest, double longest) {
  const double stretch = longest > 2 ? 2.5 : 1;
  std::vector<models::Example> examples;
  while (examples.size() < count) {
    const double n = std::round(uniform(20, 60 * stretch));
    const double steps = std::round(uniform(20, 100 * stretch));
    const double ranks = uniform(0, 1) < 0.5 ? 1 : 2;
    const double pace = 0.02 * std::pow(n / 40, options_.size_exponent) / ranks;
    const double seconds = startup_seconds + pace * steps;
    if (seconds < shortest || seconds > longest) continue;
    models::Example example{{{{"n", n}, {"steps", steps}, {"ranks", ranks}}},
                            seconds * noise(options_.noise)};
    if (options_.probed) add_features(example, n, steps, pace);
    examples.push_back(std::move(example));
  }
  return examples;
}

void Stencil::add_features(models::Example& example, double n, double steps, double pace) {
  example.question.elapsed = 0.25 * noise(options_.noise);
  example.seconds =
      example.question.elapsed + (startup_seconds - 0.25 + pace * steps) * noise(options_.noise);
  models::Inputs& inputs = example.question.inputs;
  const double measured_pace = pace * noise(options_.pace_noise);
  inputs["pace"] = measured_pace;
  inputs["steps*pace"] = steps * measured_pace;
  for (size_t index = 0; index < options_.junk; ++index) {
    const auto scale = static_cast<double>(index + 1);
    const double values[] = {scale * n * n * n,
                             scale * (n + 2) * (n + 2),
                             steps + scale / 1000,
                             uniform(0, 1e9),
                             n * n * noise(0.3),
                             std::floor(uniform(0, 4)),
                             1.7e9 + uniform(0, 1000),
                             uniform(-1, 1),
                             uniform(0, 1) < 0.03 ? 1.0 : 0.0};
    inputs[junk_name(index)] = values[index % std::size(values)];
  }
}

models::FitOptions Stencil::fit_options() const {
  if (!options_.probed) return {};
  models::FitOptions options{
      .select = true, .preferred = {"ranks", "n", "steps"}, .estimates = {"steps*pace"}};
  for (size_t index = 0; index < options_.junk; ++index) options.preferred.push_back(junk_name(index));
  return options;
}

void Score::add(const models::Regression& model, const std::vector<models::Example>& unseen) {
  for (const models::Example& example : unseen) {
    const models::Prediction prediction = model.predict({example.question}, 0.9).front();
    ++runs;
    errors += std::abs(prediction.seconds / example.seconds - 1);
    inside += prediction.low <= example.seconds && example.seconds <= prediction.high ? 1 : 0;
    within_limit += example.seconds <= prediction.limit ? 1 : 0;
  }
}

}  // namespace perfcast::tests
