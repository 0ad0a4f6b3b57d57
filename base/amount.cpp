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

}  // namespace perfcast::base
