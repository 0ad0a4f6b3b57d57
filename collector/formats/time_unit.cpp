#include "collector/formats/time_unit.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/number.h"
#include "base/words.h"

namespace perfcast::collector {

std::optional<TimeUnit> unit_named(std::string_view name) {
  return base::time_unit(base::in_lower_case(name));
}

std::optional<double> seconds_from(std::string_view number, TimeUnit unit) {
  const auto plain = base::parse_number(number);
  if (!plain || unit == TimeUnit()) return plain;
  if (unit.factor == 1) return base::parse_number(shifted_decimal(number, unit.power));
  // With the extra digits, 1.1 hours are 3960 seconds and no more.
  const auto seconds = static_cast<double>(std::strtold(std::string(number).c_str(), nullptr) * unit.factor);
  return std::isfinite(seconds) ? std::optional(seconds) : std::nullopt;
}

std::string number_in(TimeUnit unit, double seconds) {
  if (unit.power != 0) return shifted_decimal(fmt::to_string(seconds), -unit.power);
  std::string number = fmt::to_string(seconds / unit.factor);
  if (seconds_from(number, unit) == seconds) return number;
  return fmt::format("{:.19g}", static_cast<long double>(seconds) / unit.factor);
}

std::string shifted_decimal(std::string_view number, int power) {
  const size_t mark = number.find_first_of("eE");
  if (mark != std::string_view::npos) {
    const double exponent = base::parse_number(number.substr(mark + 1)).value_or(0);
    return fmt::format("{}e{}", number.substr(0, mark), exponent + power);
  }
  if (power <= 0) return fmt::format("{}e{}", number, power);
  const size_t point = std::min(number.find('.'), number.size()) + power;
  std::string digits(number);
  std::erase(digits, '.');
  if (digits.size() > point)
    digits.insert(point, ".");
  else
    digits.resize(point, '0');
  return digits.substr(std::min(digits.find_first_not_of('0'), point - 1));
}

}  // namespace perfcast::collector
