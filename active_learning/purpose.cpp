#include "active_learning/purpose.h"

#include <fmt/core.h>

#include "base/number.h"

namespace perfcast::active_learning {
namespace {

constexpr std::string_view sampled_prefix = "fair ";

}  // namespace

std::string sampled_purpose(double weight) { return fmt::format("{}{:.4g}", sampled_prefix, weight); }

std::optional<double> importance_weight(const std::string& purpose) {
  if (!purpose.starts_with(sampled_prefix)) return std::nullopt;
  return base::parse_number(purpose.substr(sampled_prefix.size()));
}

}  // namespace perfcast::active_learning
