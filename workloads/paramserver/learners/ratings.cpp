#include "workloads/paramserver/learners/ratings.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/input.h"
#include "base/number.h"
#include "workloads/distributed/exchange.h"
#include "workloads/libsvm/dealing.h"
#include "workloads/program/random.h"

namespace perfcast::workloads::paramserver {
namespace {

constexpr const char* rating_form = "write a rating as USER ITEM RATING, such as: 196,242,3.5";

// One separator holds for a line, so that neither a decimal comma nor an empty field shifts the columns.
std::array<std::string_view, 3> split_rating(std::string_view line) {
  const size_t first = line.find_first_of(",;\t:");
  const bool by_spaces =
      first == std::string_view::npos ||
      line.substr(0, line.find_last_not_of(' ', first - 1)).find(' ') != std::string_view::npos;
  if (!by_spaces && line[first] == ':' && !line.substr(first).starts_with("::")) return {};
  std::array<std::string_view, 3> fields;
  if (by_spaces) {
    for (std::string_view& field : fields) field = take_field(line, " \t");
    return fields;
  }
  const std::string_view separator = line.substr(first, line[first] == ':' ? 2 : 1);
  for (std::string_view& field : fields) {
    field = line.substr(0, line.find(separator));
    line.remove_prefix(std::min(line.size(), field.size() + separator.size()));
    field.remove_prefix(std::min(field.size(), field.find_first_not_of(" \"")));
    field = field.substr(0, field.find_last_not_of(" \"") + 1);
  }
  return fields;
}

// Whole ratings in the wrong column would pass for ids.
void check_header(const std::array<std::string_view, 3>& names) {
  if (names[0].empty()) {
    throw base::BadInput("the first column has no name, like a data frame's index",
                         "write the file without it");
  }
  for (const std::string_view name : {names[0], names[1]}) {
    if (name.ends_with("ating") || name.ends_with("ATING")) {
      throw base::BadInput(fmt::format("{} is not the third column", base::excerpt(name)), rating_form);
    }
  }
}

}  // namespace

std::vector<Rating> read_ratings(const std::string& path) {
  bool first_line = true;
  const auto parse = [&](std::string_view line, Words& hand) {
    if (line.find_first_not_of(",;") == std::string_view::npos) return;  // a spreadsheet's empty row
    const auto fields = split_rating(line);
    const auto is_word = [](std::string_view field) { return !base::parse_number(field); };
    if (std::exchange(first_line, false) && !fields[2].empty() && std::ranges::all_of(fields, is_word)) {
      return check_header(fields);
    }
    if (fields[2].empty()) {
      throw base::BadInput(fmt::format("{} is not a rating", base::excerpt(line)), rating_form);
    }
    hand.insert(hand.end(),
                {parse_id(fields[0], "user", rating_form), parse_id(fields[1], "item", rating_form),
                 std::bit_cast<uint64_t>(parse_value(fields[2], rating_form))});
  };
  std::vector<Rating> ratings;
  const uint64_t ranks = rank_count();
  uint64_t place = my_rank();
  deal_records(path, rating_form, parse, [&](const Words& hand) {
    ByRank<Rating> by_user(ranks);
    for (size_t i = 0; i < hand.size(); i += 3, place += ranks) {
      by_user[mix(hand[i]) % ranks].push_back(
          {place, hand[i], hand[i + 1], std::bit_cast<double>(hand[i + 2])});
    }
    for (const std::vector<Rating>& part : exchange(std::move(by_user))) {
      ratings.insert(ratings.end(), part.begin(), part.end());
    }
  });
  return ratings;
}

}  // namespace perfcast::workloads::paramserver
