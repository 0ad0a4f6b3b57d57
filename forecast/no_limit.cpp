#include "forecast/no_limit.h"

#include <fmt/core.h>

#include "base/duration.h"

namespace perfcast::forecast {

std::string describe_no_limit(const models::Prediction& prediction, const collector::Params& params) {
  if (!prediction.no_limit) return {};
  const auto& [cause, input, settling_value] = *prediction.no_limit;
  if (cause == models::NoLimit::Cause::cut_short) {
    return fmt::format(
        "a run like it was stopped after {}, and none has finished; record one with a longer limit",
        base::format_duration(prediction.low));
  }
  if (cause == models::NoLimit::Cause::never_seen) {
    const auto value = params.find(input);
    return value == params.end() ? fmt::format("no finished run was like it in {}; record one", input)
                                 : fmt::format("no finished run had {}={}; record one", input, value->second);
  }
  if (input.empty()) return "the runs fit laws that differ too much here; record one like this";
  return fmt::format("the runs fit laws that differ too much here; record one at {}={:.12g}", input,
                     settling_value);
}

}  // namespace perfcast::forecast
