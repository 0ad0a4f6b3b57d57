#include "slurm/memory.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <cmath>

namespace perfcast::slurm {
namespace {

constexpr double step = 1024;
constexpr double mebibyte = step * step;
// From here on, a whole number of GiB has two digits.
constexpr double least_in_gibibytes = 9;

double to_two_digits(double number) {
  const double unit = std::pow(10, std::max(std::floor(std::log10(number)) - 1, 0.0));
  return std::ceil(number / unit) * unit;
}

}  // namespace

std::optional<double> parse_memory(std::string_view text) {
  double number = 0;
  std::string unit;
  if (!RE2::FullMatch(text, R"((?i)(\d{1,18})(?:([KMGT])B?)?)", &number, &unit)) return std::nullopt;
  const size_t steps =
      unit.empty() ? 2 : 1 + std::string_view("KMGT").find(static_cast<char>(std::toupper(unit[0])));
  return number * std::pow(step, steps);
}

std::string format_memory(double bytes) {
  const double mebibytes = std::max(bytes / mebibyte, 1.0);
  return mebibytes > least_in_gibibytes * step ? fmt::format("{:.0f}G", to_two_digits(mebibytes / step))
                                               : fmt::format("{:.0f}M", to_two_digits(mebibytes));
}

}  // namespace perfcast::slurm
