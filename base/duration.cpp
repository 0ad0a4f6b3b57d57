#include "base/duration.h"

#include <fmt/core.h>

#include <cmath>
#include <cstdint>
#include <optional>

#include "base/clock_text.h"
#include "base/error.h"
#include "base/number.h"
#include "base/time_unit.h"

namespace perfcast::base {
namespace {

constexpr int64_t minute = 60;
constexpr int64_t hour = 60 * minute;
constexpr int64_t day = 24 * hour;

// Removes and returns the leading run of those characters.
std::string_view take(std::string_view& text, std::string_view characters) {
  const std::string_view run = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(run.size());
  return run;
}

// Units must fall, so that a slip such as "1m30m" is caught.
std::optional<double> parse_units(std::string_view text) {
  std::optional<double> total;
  double last_unit = HUGE_VAL;
  while (!text.empty()) {
    const auto count = parse_number(take(text, "0123456789."));
    take(text, " ");
    const std::string_view name = text.substr(0, text.find_first_of("0123456789. "));
    text.remove_prefix(name.size());
    take(text, " ");
    const auto unit = time_unit(name);
    if (!count || !unit) return std::nullopt;
    const double seconds = unit->factor * std::pow(10.0, unit->power);
    if (seconds >= last_unit) return std::nullopt;
    last_unit = seconds;
    total = total.value_or(0) + *count * seconds;
  }
  return total;
}

// [DAYS-]HOURS:MINUTES:SECONDS. For the days, pandas writes "2 days " and Python "1 day, ".
std::optional<double> parse_clock(std::string_view text) {
  std::string days;
  if (text.find(" day") != std::string_view::npos) {
    days = std::string(take(text, "0123456789.")) + "-";
    if (take(text, " ") != " " || time_unit(take(text, "days")) != time_unit("d")) return std::nullopt;
    take(text, ", ");
  }
  const auto clock = parse_clock_text(days.append(text));
  return clock && clock->fields == 3 && !clock->overflows ? std::optional(clock->seconds) : std::nullopt;
}

}  // namespace

double parse_duration(std::string_view text) {
  auto seconds = parse_number(text);
  if (!seconds) seconds = parse_units(text);
  if (!seconds) seconds = parse_clock(text);
  if (!seconds || *seconds < 0) {
    throw BadInput(fmt::format("'{}' is not a duration", text), "write it as 90, 90s, 10m, 1h30m or 1:30:00");
  }
  if (*seconds > longest_duration_seconds) {
    throw BadInput(fmt::format("the duration '{}' is too long", text), "give one below 30 years");
  }
  return *seconds;
}

std::string format_duration(double seconds) {
  if (!std::isfinite(seconds)) return "unknown";
  if (seconds < 0) return "-" + format_duration(-seconds);
  if (seconds == 0) return "0s";
  // Each bound is where rounding would reach the next form, so that "60.0s" never shows.
  if (seconds < 999.5e-6) return fmt::format("{:.0f}us", seconds * 1e6);
  if (seconds < 0.9995) return fmt::format("{:.0f}ms", seconds * 1e3);
  if (seconds < 59.95) return fmt::format("{:.1f}s", seconds);
  if (seconds > longest_duration_seconds) return fmt::format("{:.3g} years", seconds / (365.25 * day));
  if (const auto n = std::llround(seconds); n < hour) return fmt::format("{}m {:02}s", n / 60, n % 60);
  if (const auto n = std::llround(seconds / minute); n < day / minute) {
    return fmt::format("{}h {:02}m", n / 60, n % 60);
  }
  const auto hours = std::llround(seconds / hour);
  return fmt::format("{}d {:02}h", hours / 24, hours % 24);
}

}  // namespace perfcast::base
