#include "workloads/libsvm/dealing.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <utility>

#include "base/input.h"
#include "base/number.h"
#include "workloads/distributed/exchange.h"

namespace perfcast::workloads {
namespace {

// Rank 0 holds 8 MiB of other ranks' records at a time.
constexpr size_t words_per_round = 1 << 20;
// A word is kept, copied once while a learner sorts its rows, and given an index.
constexpr double bytes_per_kept_word = 24;
constexpr double max_magnitude = 1e100;

std::string_view content(std::string_view line) {
  line = line.substr(0, line.find('#'));
  const size_t first = line.find_first_not_of(" \t\r");
  if (first == std::string_view::npos || line[first] == '%') return {};
  return line.substr(first, line.find_last_not_of(" \t\r") + 1 - first);
}

// False at the end of the file.
bool fill_hands(base::Lines& lines, const ParseLine& parse, ByRank<uint64_t>& hands, uint64_t& records) {
  for (size_t words = 0; words < words_per_round;) {
    const auto line = lines.next();
    if (!line) return false;
    const std::string_view text = content(*line);
    Words& hand = hands[records % hands.size()];
    const size_t before = hand.size();
    try {
      if (text.find('\0') != std::string_view::npos) {
        throw base::BadInput("this is not plain text", "save the file as UTF-8, not UTF-16");
      }
      if (text.find('\r') != std::string_view::npos) {
        throw base::BadInput("there is a CR inside the line", "save the file with LF or CRLF line ends");
      }
      if (!text.empty()) parse(text, hand);
    } catch (const base::BadInput& error) {
      throw base::fault_at(lines.name(), lines.number(), error.what(), error.fix());
    }
    if (hand.size() == before) lines.pass_over();
    words += hand.size() - before;
    records += hand.size() > before;
  }
  return true;
}

}  // namespace

uint64_t deal_records(const std::string& path, const char* form, const ParseLine& parse,
                      const std::function<void(const Words& hand)>& take) {
  std::optional<base::Lines> lines;
  uint64_t records = 0;
  for (double kept_words = 0;;) {
    ByRank<uint64_t> hands(rank_count());
    uint64_t more = 0;
    on_rank_0([&] {
      if (!lines) lines.emplace(path);
      more = fill_hands(*lines, parse, hands, records);
      if (records == 0) throw base::BadInput(lines->name() + " holds no rows", form);
    });
    const Words hand = std::move(exchange(std::move(hands))[0]);
    take(hand);
    if (sum_over_ranks(more) == 0) return sum_over_ranks(records);
    kept_words += static_cast<double>(hand.size());
    require_memory(bytes_per_kept_word * kept_words, "use more nodes or fewer rows");
  }
}

std::string_view take_field(std::string_view& text, std::string_view gaps) {
  const auto is_gap = [&](char c) { return std::ranges::find(gaps, c) != gaps.end(); };
  const auto end = std::ranges::find_if(text, is_gap);
  const std::string_view field(text.begin(), end);
  text = {std::find_if_not(end, text.end(), is_gap), text.end()};
  return field;
}

uint64_t parse_id(std::string_view text, std::string_view what, const char* form) {
  if (text.ends_with(".0")) text.remove_suffix(2);  // as a data frame of floats writes its ids
  uint64_t id = 0;
  const auto [stop, fault] = std::from_chars(text.data(), text.data() + text.size(), id);
  if (fault == std::errc() && stop == text.data() + text.size()) return id;
  throw base::BadInput(
      fmt::format("the {} {} is not a whole number from 0 to 2^64-1", what, base::excerpt(text)), form);
}

double parse_value(std::string_view text, const char* form) {
  const auto value = base::parse_number(text);
  if (value && std::abs(*value) <= max_magnitude) return *value;
  throw base::BadInput(fmt::format("the value {} is not a number from -1e100 to 1e100", base::excerpt(text)),
                       form);
}

}  // namespace perfcast::workloads
