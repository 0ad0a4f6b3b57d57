#include "workloads/program/ids.h"

#include <charconv>
#include <string>

namespace perfcast::workloads {
namespace {

constexpr std::string_view decimal_digits = "0123456789";
constexpr size_t group_digits = 3;

std::optional<uint64_t> plain_id(std::string_view text) {
  uint64_t id = 0;
  const auto [stop, fault] = std::from_chars(text.data(), text.data() + text.size(), id);
  return fault == std::errc() && stop == text.data() + text.size() ? std::optional(id) : std::nullopt;
}

}  // namespace

std::optional<uint64_t> id_in_cell(std::string_view cell) {
  if (cell.ends_with(".0")) cell.remove_suffix(2);
  if (const auto id = plain_id(cell)) return id;
  const size_t first = cell.find_first_of(", '");
  if (first == std::string_view::npos ||
      !may_be_one_number(cell.substr(0, first), cell.substr(first + 1, group_digits)))
    return std::nullopt;
  std::string digits(cell.substr(0, first));
  for (size_t at = first; at < cell.size(); at += group_digits + 1) {
    if (cell[at] != cell[first] || cell.size() - at <= group_digits) return std::nullopt;
    digits += cell.substr(at + 1, group_digits);
  }
  return plain_id(digits);
}

bool may_be_one_number(std::string_view first, std::string_view second) {
  return !first.empty() && first.size() <= group_digits && !first.starts_with('0') &&
         second.size() == group_digits && first.find_first_not_of(decimal_digits) == std::string_view::npos &&
         second.find_first_not_of(decimal_digits) == std::string_view::npos;
}

}  // namespace perfcast::workloads
