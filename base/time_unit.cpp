#include "base/time_unit.h"

#include <algorithm>
#include <array>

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

}  // namespace perfcast::base
