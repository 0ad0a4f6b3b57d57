#include "collector/formats/time_cell.h"

#include <fmt/core.h>

#include "base/duration.h"
#include "base/input.h"
#include "base/number.h"
#include "base/text.h"
#include "base/time_unit.h"
#include "base/words.h"
#include "collector/formats/outcome.h"

namespace perfcast::collector {
namespace {

bool remove_bound_sign(std::string& text) {
  for (const std::string_view sign : {">=", ">", "\u2265"}) {
    if (!text.starts_with(sign)) continue;
    text = std::string(base::trimmed(text.substr(sign.size())));
    return true;
  }
  return false;
}

// The table's reader has respelt only plain numbers. "1,500 ms" stays, and is refused, as it reads two ways.
void respell_decimal_comma(std::string& text) {
  const size_t comma = text.rfind(',');
  if (comma == 0 || comma == std::string::npos || text.find('.') != std::string::npos) return;
  const size_t digits = std::min(text.find_first_not_of("0123456789", comma + 1), text.size()) - comma - 1;
  if (digits > 0 && (digits != 3 || text.starts_with("0,"))) text[comma] = '.';
}

}  // namespace

TimeCells::TimeCells(const base::Table& table, size_t column, Heading heading,
                     std::optional<base::TimeUnit> unit, std::optional<size_t> unit_column,
                     const base::Warn& warn)
    : table_(table), heading_(std::move(heading)), unit_column_(unit_column) {
  const std::string name = base::excerpt(table.columns[column]);
  if (!unit && !heading_.unknown_unit.empty()) {
    throw base::fault_at(
        table.source, table.header_line,
        fmt::format("the unit of {} is not clear, because of {}", name, base::excerpt(heading_.unknown_unit)),
        "give it with --unit ns, us, ms, s, min, h or d");
  }
  if (!unit) return;
  if (heading_.unit && heading_.unit != unit && heading_.unknown_unit.empty())
    warn(fmt::format("{}: {} is read in {}, as --unit says", table.source, name, unit->name));
  heading_ = {.unit = unit};
}

// "90s" under "time (min)". "1m 30s" has the column's unit among its own, and a clock has its own fields.
bool TimeCells::contradicts(const std::string& text) const {
  if (!heading_.unit || heading_.is_clock) return false;
  if (text.find(':') != std::string::npos) return heading_.unit->power != 0;
  constexpr const char* not_letters = "0123456789. ";
  for (size_t at = text.find_first_not_of(not_letters); at != std::string::npos;) {
    const size_t end = text.find_first_of(not_letters, at);
    if (base::time_unit(text.substr(at, end - at)) == heading_.unit) return false;
    at = text.find_first_not_of(not_letters, end);
  }
  return true;
}

std::optional<double> TimeCells::duration_in(const std::string& text) const {
  const size_t colon = text.find(':');
  if (heading_.unit && heading_.unit->factor > 1 && colon != std::string::npos && colon == text.rfind(':')) {
    const auto whole = base::parse_number(text.substr(0, colon));
    const auto sixtieths = base::parse_number(text.substr(colon + 1));
    if (!whole || !sixtieths || *whole < 0 || *sixtieths < 0 || *sixtieths >= 60 ||
        heading_.unit->name == "days")
      return std::nullopt;
    return (*whole * 60 + *sixtieths) * heading_.unit->factor / 60;
  }
  try {
    return base::parse_duration(text);
  } catch (const base::BadInput&) {
    return std::nullopt;
  }
}

CellTime TimeCells::read(const base::Row& row, size_t column, bool finished) const {
  const std::string& cell = row.cells[column];
  const auto refusal = [&](const std::string& why, const char* fix) {
    return base::fault_at(table_.source, row.line,
                          fmt::format("the {} \"{}\" {}", table_.columns[column], cell, why), fix);
  };
  constexpr const char* usual_fix =
      "give a number or a duration such as 1:30:00, or leave it empty for a failed run";
  if (base::is_missing_value(cell)) return {};
  std::string text = base::in_lower_case(cell);
  CellTime time{.at_least = remove_bound_sign(text)};
  respell_decimal_comma(text);
  const auto own_unit = unit_column_ ? base::unit_named(row.cells[*unit_column_]) : std::nullopt;
  time.seconds = base::seconds_from(text, heading_.unit.value_or(own_unit.value_or(base::TimeUnit())));
  if (time.seconds && heading_.is_clock)
    throw refusal("is not in the form that its header gives", "give the unit of such numbers with --unit");
  if (!time.seconds) {
    if (const auto state = state_in_word(cell); state && state != RowState::ok) return {};
    time.seconds = duration_in(text);
    if (!time.seconds) throw refusal("is not a duration", usual_fix);
    if (contradicts(text)) {
      throw refusal(fmt::format("contradicts the column's unit, {}", heading_.unit->name),
                    "give the unit either for the column or in its cells");
    }
  }
  if (*time.seconds > 0) return time;
  if (finished && !time.at_least) throw refusal("is not above zero", usual_fix);
  return {};
}

}  // namespace perfcast::collector
