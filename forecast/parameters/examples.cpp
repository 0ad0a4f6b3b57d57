#include "forecast/parameters/examples.h"

#include "base/number.h"

namespace perfcast::forecast {

using base::Status;

bool has_a_time(const base::Run& run) { return run.status == Status::ok || was_cut_short(run); }

models::Inputs inputs_from(const base::Params& params) {
  models::Inputs inputs;
  for (const auto& [name, text] : params) {
    const auto number = base::parse_number(text);
    if (!text.empty()) inputs[name] = number ? models::Value(*number) : models::Value(text);
  }
  return inputs;
}

std::vector<models::Example> parameter_examples(const std::vector<base::Run>& runs) {
  std::vector<models::Example> examples;
  examples.reserve(runs.size());
  for (const base::Run& run : runs)
    examples.push_back({{inputs_from(run.params)}, *run.seconds, was_cut_short(run)});
  return examples;
}

}  // namespace perfcast::forecast
