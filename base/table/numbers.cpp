#include "base/table/numbers.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/input.h"
#include "base/number.h"

namespace perfcast::base {
namespace {

constexpr std::string_view minus_sign = "\u2212";
constexpr std::array<std::string_view, 8> group_marks{",",      ".",      " ", "\u00A0",
                                                      "\u202F", "\u2009", "'", "\u2019"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }

size_t leading_digits(std::string_view text) {
  return std::ranges::find_if_not(text, is_digit) - text.begin();
}

// The plain spelling of the text, if it is a number with that decimal mark.
std::optional<std::string> read_with(std::string_view text, char decimal_mark) {
  std::string plain;
  if (text.starts_with(minus_sign)) {
    plain = "-";
    text.remove_prefix(minus_sign.size());
  } else if (text.starts_with('-') || text.starts_with('+')) {
    plain = text.front();
    text.remove_prefix(1);
  }
  const size_t lead = leading_digits(text);
  if (lead == 0 && !text.starts_with('.')) return std::nullopt;
  const bool may_group = lead >= 1 && lead <= 3 && text.front() != '0';
  plain += text.substr(0, lead);
  text.remove_prefix(lead);

  const auto* const group =
      std::ranges::find_if(group_marks, [&](auto mark) { return text.starts_with(mark); });
  if (may_group && group != group_marks.end() && group->front() != decimal_mark) {
    while (text.starts_with(*group) && leading_digits(text.substr(group->size())) == 3) {
      plain += text.substr(group->size(), 3);
      text.remove_prefix(group->size() + 3);
    }
    if (text.starts_with('e') || text.starts_with('E')) return std::nullopt;
  }
  if (text.starts_with(decimal_mark)) {
    plain += '.';
    text.remove_prefix(1);
    if (decimal_mark == ',' && leading_digits(text) == 0) return std::nullopt;
  }
  plain += text;
  if (text.starts_with('.') || !parse_number(plain)) return std::nullopt;
  return plain;
}

struct Readings {
  explicit Readings(std::string_view text) : point(read_with(text, '.')), comma(read_with(text, ',')) {}

  std::optional<std::string> point;
  std::optional<std::string> comma;
};

// The decimal marks that some cell can only be read with.
struct Marks {
  bool point = false;
  bool comma = false;

  bool any() const { return point || comma; }
};

bool is_whole_number(const std::string& cell) { return leading_digits(cell) == cell.size(); }

// Nothing for a column of lists such as "4,4,2", in which "4,4" is no number either.
std::optional<Marks> marks_of(const Table& table, size_t column) {
  Marks marks;
  for (const Row& row : table.rows) {
    const std::string& cell = row.cells[column];
    if (is_whole_number(cell)) continue;
    const Readings as(cell);
    if (!as.point && !as.comma && is_digit(cell.front()) &&
        cell.find_first_not_of("0123456789,. ") == std::string::npos) {
      return std::nullopt;
    }
    marks.point |= as.point && !as.comma;
    marks.comma |= as.comma && !as.point;
  }
  return marks;
}

// The decimal mark of a cell that reads both ways, if its neighbours settle it.
std::optional<char> choose_mark(const std::string& cell, Marks column, Marks table, char separator) {
  if (column.point && column.comma) return std::nullopt;
  if (column.any()) return column.point ? '.' : ',';
  const bool only_commas = table.comma && !table.point;
  if (parse_number(cell)) {
    if (!only_commas) return '.';
    // Another column's "4,4" may be a pair, so it takes semicolons too to turn 1.234 into 1234.
    return separator == ';' ? std::optional(',') : std::nullopt;
  }
  if (table.point == table.comma) return std::nullopt;
  return only_commas ? ',' : '.';
}

BadInput ambiguous(const Table& table, const Row& row, size_t column, const Readings& as) {
  const bool comma_is_decimal = as.comma->find('.') != std::string::npos;
  const std::string& fraction = comma_is_decimal ? *as.comma : *as.point;
  const std::string& whole = comma_is_decimal ? *as.point : *as.comma;
  return fault_at(
      table.source, row.line,
      fmt::format("{} in column {} may mean {} or {}", excerpt(row.cells[column]),
                  excerpt(table.columns[column]), fraction, whole),
      fmt::format("write {}0 or {}, or save the table with decimal points and no thousands separators",
                  fraction, whole));
}

}  // namespace

bool looks_like_number(std::string_view text) { return read_with(text, '.') || read_with(text, ','); }

void respell_numbers(Table& table, char separator) {
  std::vector<std::optional<Marks>> columns;
  Marks all;
  for (size_t column = 0; column < table.columns.size(); ++column) {
    const Marks marks = columns.emplace_back(marks_of(table, column)).value_or(Marks());
    all = {all.point || marks.point, all.comma || marks.comma};
  }
  for (Row& row : table.rows) {
    for (size_t column = 0; column < columns.size(); ++column) {
      std::string& cell = row.cells[column];
      if (!columns[column] || is_whole_number(cell)) continue;
      const Readings as(cell);
      if (as.point && as.comma && as.point != as.comma) {
        const auto mark = choose_mark(cell, *columns[column], all, separator);
        if (!mark) throw ambiguous(table, row, column, as);
        cell = mark == '.' ? *as.point : *as.comma;
      } else if (as.point || as.comma) {
        cell = as.point ? *as.point : *as.comma;
      }
    }
  }
}

}  // namespace perfcast::base
