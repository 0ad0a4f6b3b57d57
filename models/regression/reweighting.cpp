#include "models/regression/reweighting.h"

#include <cmath>

#include "models/data/sizes.h"
#include "models/regression/parts.h"

namespace perfcast::models {

std::vector<std::optional<double>> held_out_errors(const Regression& regression) {
  return regression.parts().held_out;
}

std::vector<double> plain_seconds(const Regression& regression, std::vector<Question> questions) {
  for (Question& question : questions)
    question.inputs = with_sizes(std::move(question.inputs), regression.parts().encoding.domains);
  std::vector<double> seconds;
  for (const Reading& reading : read(regression.parts(), questions))
    seconds.push_back(questions[seconds.size()].elapsed + std::exp(reading.log_seconds));
  return seconds;
}

Regression corrected_for(const Bias& bias, const Regression& regression) {
  Regression::Parts parts = regression.parts();
  parts.error *= bias.of_error;
  if (parts.help && parts.help->error_alone) *parts.help->error_alone *= bias.of_error;
  for (double& error : parts.calibration.errors) error *= bias.of_margins;
  return Regression::of(std::move(parts));
}

}  // namespace perfcast::models
