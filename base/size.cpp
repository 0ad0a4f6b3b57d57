#include "base/size.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <string>

#include "base/number.h"
#include "base/text.h"

namespace perfcast::base {
namespace {

// These keep a shape's volume finite.
constexpr size_t most_sides = 8;
constexpr double largest_side = 1e30;

std::optional<double> parse_size(std::string_view text) {
  if (const auto number = parse_number(text)) return number;
  const auto ends_with = [&](char letter) {
    return !text.empty() && std::tolower(static_cast<unsigned char>(text.back())) == letter;
  };
  for (const char letter : {'b', 'i'}) text.remove_suffix(ends_with(letter) ? 1 : 0);
  double unit = 1;
  for (const char letter : {'k', 'm', 'g', 't'}) {
    unit *= 1024;
    if (!ends_with(letter)) continue;
    const auto number = parse_number(trimmed(text.substr(0, text.size() - 1)));
    if (number > 0.0 && *number <= largest_side) return *number * unit;
  }
  return std::nullopt;
}

}  // namespace

std::vector<double> parse_shape(std::string_view text) {
  std::string plain(text);
  constexpr std::string_view times = "×";
  for (size_t at = 0; (at = plain.find(times, at)) != std::string::npos;)
    plain.replace(at, times.size(), "x");
  std::vector<double> sides;
  for (size_t start = 0, end = 0; end < plain.size(); start = end + 1) {
    end = std::min(plain.find_first_of("xX", start), plain.size());
    const auto side = parse_size(trimmed(std::string_view(plain).substr(start, end - start)));
    if (!(side > 0.0 && *side <= largest_side) || sides.size() == most_sides) return {};
    sides.push_back(*side);
  }
  return sides;
}

}  // namespace perfcast::base
