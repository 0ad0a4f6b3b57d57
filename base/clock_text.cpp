#include "base/clock_text.h"

#include <algorithm>
#include <array>

#include "base/number.h"

namespace perfcast::base {

std::optional<ClockText> parse_clock_text(std::string_view text) {
  constexpr std::array<double, 4> unit_seconds{86400, 3600, 60, 1};
  ClockText clock{.has_days = text.find('-') != std::string_view::npos,
                  .fields = 1 + static_cast<size_t>(std::ranges::count(text, ':')),
                  .has_fraction = text.find('.') != std::string_view::npos};
  if (clock.fields > 3) return std::nullopt;
  for (size_t unit = clock.has_days ? 0 : clock.fields == 3 ? 1 : 2;; ++unit) {
    const size_t end = text.find(unit == 0 ? '-' : ':');
    const std::string_view digits = text.substr(0, end);
    const auto count = parse_number(digits);
    if (!count || digits.find_first_not_of("0123456789.") != std::string_view::npos) return std::nullopt;
    clock.seconds += *count * unit_seconds.at(unit);
    clock.longest_field = std::max(clock.longest_field, digits.size());
    clock.overflows |= unit >= 2 && *count >= 60;
    if (end == std::string_view::npos) return clock;
    text.remove_prefix(end + 1);
  }
}

}  // namespace perfcast::base
