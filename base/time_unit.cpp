#include "base/time_unit.h"

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include "base/number.h"
#include "base/text.h"

namespace perfcast::base {
namespace {

struct NamedUnit {
  TimeUnit unit;
  std::array<std::string_view, 4> symbols;
  std::array<std::string_view, 4> words;  // each also with a plural's s
};

// The published T4 files spell it "miliseconds".
constexpr std::array<NamedUnit, 7> named_units{{
    {{"days", 86400}, {"d"}, {"day"}},
    {{"hours", 3600}, {"h"}, {"hr", "hour"}},
    {{"minutes", 60}, {"m"}, {"min", "minute"}},
    {{"seconds"}, {"s"}, {"sec", "second"}},
    {{"milliseconds", 1, -3}, {"ms"}, {"msec", "milli", "millisecond", "milisecond"}},
    {{"microseconds", 1, -6}, {"us", "\u00B5s", "\u03BCs"}, {"usec", "micro", "microsecond"}},
    {{"nanoseconds", 1, -9}, {"ns"}, {"nsec", "nano", "nanosecond"}},
}};

}  // namespace

std::optional<TimeUnit> time_unit(std::string_view name) {
  const std::string_view singular = name.substr(0, name.size() - name.ends_with('s'));
  for (const auto& [unit, symbols, words] : named_units) {
    if ((!name.empty() && std::ranges::count(symbols, name) > 0) ||
        (!singular.empty() && std::ranges::count(words, singular) > 0))
      return unit;
  }
  return std::nullopt;
}

std::optional<TimeUnit> unit_named(std::string_view name) { return time_unit(in_lower_case(name)); }

std::optional<double> seconds_from(std::string_view number, TimeUnit unit) {
  const auto plain = parse_number(number);
  if (!plain || unit == TimeUnit()) return plain;
  if (unit.factor == 1) return parse_number(shifted_decimal(number, unit.power));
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
    const double exponent = parse_number(number.substr(mark + 1)).value_or(0);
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

}  // namespace perfcast::base
