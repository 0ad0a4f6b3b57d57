#include "slurm/times.h"

#include <fmt/core.h>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include "base/clock_text.h"
#include "base/duration.h"
#include "base/words.h"

namespace perfcast::slurm {
namespace {

// Any longer number could overflow a sum of times.
constexpr size_t most_digits = 11;

// Removes and returns the leading digits' number.
std::optional<int64_t> take_number(std::string_view& text) {
  const size_t digits = std::min(text.size(), text.find_first_not_of("0123456789"));
  if (digits == 0 || digits > most_digits) return std::nullopt;
  int64_t value = 0;
  for (const char digit : text.substr(0, digits)) value = 10 * value + (digit - '0');
  text.remove_prefix(digits);
  return value;
}

std::optional<int64_t> take_after(std::string_view& text, std::string_view separators) {
  if (text.empty() || separators.find(text.front()) == std::string_view::npos) return std::nullopt;
  text.remove_prefix(1);
  return take_number(text);
}

// "Z", "+01:00" or "-0500", in seconds east of UTC.
std::optional<int64_t> parse_offset(std::string_view text) {
  if (text == "Z") return 0;
  const int64_t sign = text.starts_with('-') ? -1 : 1;
  const bool compact = text.size() == 5;
  const auto first = take_after(text, "+-");
  const auto minutes = compact ? first.value_or(0) % 100 : take_after(text, ":");
  if (!first || !minutes || !text.empty()) return std::nullopt;
  return sign * ((compact ? *first / 100 : *first) * 3600 + *minutes * 60);
}

}  // namespace

std::optional<int64_t> parse_moment(std::string_view text) {
  const auto year = take_number(text);
  if (year && text.empty()) return *year > 0 ? year : std::nullopt;
  const auto month = take_after(text, "-");
  const auto date = take_after(text, "-");
  const auto hours = take_after(text, "T ");
  const auto minutes = take_after(text, ":");
  const auto seconds = take_after(text, ":");
  if (!year || !month || !date || !hours || !minutes || !seconds) return std::nullopt;
  if (*year > 9999 || *month > 12 || *date > 31 || *hours > 23 || *minutes > 59 || *seconds > 60) {
    return std::nullopt;
  }
  std::tm parts = {.tm_sec = static_cast<int>(*seconds),
                   .tm_min = static_cast<int>(*minutes),
                   .tm_hour = static_cast<int>(*hours),
                   .tm_mday = static_cast<int>(*date),
                   .tm_mon = static_cast<int>(*month - 1),
                   .tm_year = static_cast<int>(*year - 1900),
                   .tm_isdst = -1};
  if (!(std::chrono::year(parts.tm_year + 1900) / (parts.tm_mon + 1) / parts.tm_mday).ok())
    return std::nullopt;
  if (text.empty()) return std::mktime(&parts);
  const auto offset = parse_offset(text);
  if (!offset) return std::nullopt;
  return timegm(&parts) - *offset;
}

std::optional<int64_t> parse_elapsed(std::string_view text) {
  const auto clock = base::parse_clock_text(text);
  if (!clock || clock->has_fraction || clock->longest_field > most_digits ||
      clock->fields < (clock->has_days ? 3U : 2U))
    return std::nullopt;
  return static_cast<int64_t>(clock->seconds);
}

std::optional<int64_t> parse_limit(std::string_view text) {
  if (text == "UNLIMITED" || text == "Partition_Limit") return no_limit;
  return parse_elapsed(text);
}

std::optional<double> parse_sbatch_time(std::string_view text) {
  if (base::is_among(base::in_lower_case(text), {"unlimited", "infinite"})) return HUGE_VAL;
  const auto clock = base::parse_clock_text(text);
  if (!clock || clock->has_fraction) return std::nullopt;
  return clock->seconds > 0 ? clock->seconds : HUGE_VAL;
}

std::string format_limit(double seconds) {
  if (!(seconds <= base::longest_duration_seconds)) return "UNLIMITED";
  // At least a minute, since Slurm reads 0 as no limit.
  const auto minutes = static_cast<int64_t>(std::max(1.0, std::ceil(seconds / 60)));
  const int64_t days = minutes / 60 / 24;
  const std::string clock = fmt::format("{:02}:{:02}:00", minutes / 60 % 24, minutes % 60);
  return days == 0 ? clock : fmt::format("{}-{}", days, clock);
}

}  // namespace perfcast::slurm
