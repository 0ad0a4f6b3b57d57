#include "collector/formats/time_unit.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "base/number.h"

namespace perfcast::collector {

std::optional<int> unit_power(std::string_view unit) {
  // The published T4 files spell it "miliseconds".
  static const std::map<std::string, int> powers = {
      {"s", 0},   {"sec", 0},           {"seconds", 0},      {"ms", -3},
      {"us", -6}, {"milliseconds", -3}, {"miliseconds", -3}, {"µs", -6},
      {"ns", -9}, {"nanoseconds", -9},  {"microseconds", -6}};
  std::string lower(unit);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const auto found = powers.find(lower);
  return found == powers.end() ? std::nullopt : std::optional(found->second);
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
