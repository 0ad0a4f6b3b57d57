#include "forecast/parameters/no_limit.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "base/duration.h"
#include "base/number.h"
#include "base/size.h"

namespace perfcast::forecast {
namespace {

// A shape keeps its proportions, and a size its suffix.
std::string spelt_like(const std::string& asked, double value) {
  std::vector<double> sides = base::parse_shape(asked);
  if (sides.empty() || base::parse_number(asked)) return fmt::format("{:.12g}", value);
  const double share = value / std::accumulate(sides.begin(), sides.end(), 1.0, std::multiplies());
  if (sides.size() == 1) {
    const size_t suffix = asked.find_last_of("0123456789.") + 1;
    const double number = base::parse_number(asked.substr(0, suffix)).value_or(0) * share;
    return fmt::format("{:.12g}{}", number < 2 ? std::ceil(10 * number) / 10 : std::round(number),
                       asked.substr(suffix));
  }
  for (double& side : sides)
    side = std::ceil(side * std::pow(share, 1.0 / static_cast<double>(sides.size())));
  return fmt::format("{:.0f}", fmt::join(sides, "x"));
}

}  // namespace

std::string describe_no_limit(const models::Prediction& prediction, const base::Params& params) {
  if (!prediction.no_limit) return {};
  const auto& [cause, input, settling_value] = *prediction.no_limit;
  if (cause == models::NoLimit::Cause::cut_short) {
    return fmt::format(
        "a run like it was stopped after {}, and none has finished; record one with a longer limit",
        base::format_duration(prediction.low));
  }
  if (cause == models::NoLimit::Cause::never_seen) {
    const auto value = params.find(input);
    return value == params.end() || value->second.empty()
               ? fmt::format("no finished run was like it in {0}; give {0} if the job has it, or record one",
                             input)
               : fmt::format("no finished run had {}={}; record one", input, value->second);
  }
  if (input.empty()) return "the runs fit laws that differ too much here; record one like this";
  const auto asked = params.find(input);
  return fmt::format("the runs fit laws that differ too much here; record one at {}={}", input,
                     spelt_like(asked == params.end() ? "" : asked->second, settling_value));
}

}  // namespace perfcast::forecast
