#include "base/amount.h"

#include <fmt/core.h>

#include <cmath>
#include <initializer_list>

namespace perfcast::base {
namespace {

std::string scaled(double value, double step, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= step;
  return fmt::format("{:.3g}{}", value, *unit);
}

}  // namespace

std::string count_text(double count) { return scaled(count, 1000, {"", "k", "M", "G", "T", "P"}); }

std::string bytes_text(double bytes) {
  return scaled(bytes, 1024, {" B", " KiB", " MiB", " GiB", " TiB", " PiB"});
}

std::string percent_text(double fraction) {
  return fmt::format("{:.{}f}%", 100 * fraction, std::abs(fraction) < 0.0995 ? 1 : 0);
}

std::string noun_for(size_t count, std::string_view one, std::string_view many) {
  return count == 1 ? std::string(one) : many.empty() ? fmt::format("{}s", one) : std::string(many);
}

std::string counted(size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, noun_for(count, one, many));
}

}  // namespace perfcast::base
