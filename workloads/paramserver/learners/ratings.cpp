#include "workloads/paramserver/learners/ratings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/input.h"
#include "base/number.h"
#include "workloads/distributed/exchange.h"
#include "workloads/libsvm/dealing.h"
#include "workloads/program/ids.h"
#include "workloads/program/random.h"

namespace perfcast::workloads::paramserver {
namespace {

constexpr const char* rating_form = "write a rating as USER ITEM RATING, such as: 196,242,3.5";

using RatingCells = std::vector<std::string_view>;

// A separator between quotes is part of its cell. " " stands for any run of blanks.
void split_at(std::string_view line, std::string_view separator, RatingCells& cells) {
  cells.clear();
  const bool by_blanks = separator == " ";
  while (!line.empty()) {
    const size_t first = line.find_first_not_of(' ');
    const size_t quote =
        first != std::string_view::npos && line[first] == '"' ? line.find('"', first + 1) : 0;
    const size_t from = quote == std::string_view::npos ? 0 : quote;
    std::string_view cell =
        line.substr(0, by_blanks ? line.find_first_of(" \t", from) : line.find(separator, from));
    line.remove_prefix(std::min(line.size(), by_blanks ? line.find_first_not_of(" \t", cell.size())
                                                       : cell.size() + separator.size()));
    cell.remove_prefix(std::min(cell.size(), cell.find_first_not_of(" \"")));
    cells.push_back(cell.substr(0, cell.find_last_not_of(" \"") + 1));
  }
}

// One separator holds for a line, so that neither a decimal comma nor an empty field shifts the columns. It
// is the one that gives two ids and a third cell; else, as in a header, the one that gives three cells.
std::string_view split_rating(std::string_view line, RatingCells& cells) {
  // A comma or a blank may also mark thousands, so those come last.
  constexpr std::array<std::string_view, 5> separators = {"::", ";", "\t", ",", " "};
  for (const bool needs_ids : {true, false}) {
    for (const std::string_view separator : separators) {
      const size_t first = separator == " " ? line.find_first_of(" \t") : line.find(separator);
      if (first == std::string_view::npos || line[first] != separator.front()) continue;
      split_at(line, separator, cells);
      if (cells.size() >= 3 && (!needs_ids || (id_in_cell(cells[0]) && id_in_cell(cells[1]))))
        return separator;
    }
  }
  cells.clear();
  return {};
}

// Without quotes, 1,002,7,3.5 shows that it is no rating of item 2 only by its zeros, or by having more cells
// than other rows.
class RowWidths {
 public:
  void check(const RatingCells& cells, std::string_view separator) {
    constexpr double earliest_timestamp = 1e6;
    const bool may_be_cut = (separator == "," || separator == " ") && cells.size() > 3 &&
                            base::parse_number(cells[3]).value_or(earliest_timestamp) < earliest_timestamp &&
                            (may_be_one_number(cells[0], cells[1]) || may_be_one_number(cells[1], cells[2]));
    const auto is_padded = [](std::string_view cell) { return cell.size() == 3 && cell.starts_with('0'); };
    if (may_be_cut &&
        (is_padded(cells[1]) || (is_padded(cells[2]) && may_be_one_number(cells[1], cells[2])))) {
      throw base::BadInput(fmt::format("an id in {} seems to be cut at its mark of thousands",
                                       base::excerpt(fmt::to_string(fmt::join(cells, separator)))),
                           "write ids without such marks and leading zeros, or in quotes");
    }
    fewest_ = std::min(fewest_, cells.size());
    if (may_be_cut && cells.size() > widest_cut_) {
      widest_cut_ = cells.size();
      cut_row_ = fmt::format("{}", fmt::join(cells, separator));
    }
    if (widest_cut_ <= fewest_) return;
    throw base::BadInput(
        fmt::format("{} has {} cells and another row {}, so an id may be cut at its mark of thousands",
                    base::excerpt(cut_row_), widest_cut_, fewest_),
        "write ids without such marks, or in quotes");
  }

 private:
  size_t fewest_ = SIZE_MAX;
  size_t widest_cut_ = 0;
  std::string cut_row_;
};

uint64_t rating_id(std::string_view cell, std::string_view what) {
  const auto id = id_in_cell(cell);
  return id ? *id : parse_id(cell, what, rating_form);
}

// Whole ratings in the wrong column would pass for ids.
void check_header(const RatingCells& names) {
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
  RatingCells fields;
  RowWidths widths;
  const auto parse = [&](std::string_view line, Words& hand) {
    if (line.find_first_not_of(",;") == std::string_view::npos) return;  // a spreadsheet's empty row
    const std::string_view separator = split_rating(line, fields);
    if (fields.empty() || fields[2].empty()) {
      throw base::BadInput(fmt::format("{} is not a rating", base::excerpt(line)), rating_form);
    }
    const auto is_word = [](std::string_view field) {
      return !base::parse_number(field) && !id_in_cell(field);
    };
    widths.check(fields, separator);
    if (std::exchange(first_line, false) && std::all_of(fields.begin(), fields.begin() + 3, is_word))
      return check_header(fields);
    hand.insert(hand.end(), {rating_id(fields[0], "user"), rating_id(fields[1], "item"),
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
