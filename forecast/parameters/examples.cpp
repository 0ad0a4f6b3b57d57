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

models::Example example_of(const base::Run& run) {
  return {{inputs_from(run.params)}, *run.seconds, was_cut_short(run)};
}

}  // namespace perfcast::forecast
