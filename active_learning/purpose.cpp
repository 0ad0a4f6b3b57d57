#include "active_learning/purpose.h"

#include <fmt/core.h>

#include "base/number.h"

namespace perfcast::active_learning {
namespace {

constexpr std::string_view fair_prefix = "fair ";

}  // namespace

std::string fair_purpose(double weight) { return fmt::format("{}{:.4g}", fair_prefix, weight); }

std::optional<double> fair_weight(const std::string& purpose) {
  if (!purpose.starts_with(fair_prefix)) return std::nullopt;
  return base::parse_number(purpose.substr(fair_prefix.size()));
}

}  // namespace perfcast::active_learning
