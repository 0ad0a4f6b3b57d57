#include "collector/output/progress_pattern.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/number.h"

namespace perfcast::collector {
namespace {

// A longer line is matched in overlapping pieces, which bounds the memory that output without lines takes.
constexpr size_t longest_scanned_line = 8192;

}  // namespace

std::optional<double> printed_number(std::string_view printed) {
  std::string text(printed);
  std::erase(text, ' ');
  if (const auto plain = base::parse_number(text)) return plain;
  static const RE2 scaled(R"(([\d.]+)([kKMGT])(i?)B?)");
  std::string digits;
  std::string binary;
  if (char prefix = 0; RE2::FullMatch(text, scaled, &digits, &prefix, &binary)) {
    const std::optional<double> value = base::parse_number(digits);
    const auto power = static_cast<double>(std::string_view("KMGT").find(prefix == 'k' ? 'K' : prefix) + 1);
    return value ? std::optional(std::round(*value * std::pow(binary.empty() ? 1000 : 1024, power))) : value;
  }
  static const RE2 thousands(R"(\d{1,3}(,\d{3})+(\.\d*)?)");
  if (RE2::FullMatch(text, thousands)) std::erase(text, ',');
  std::ranges::replace_if(text, [](char letter) { return letter == 'D' || letter == 'd'; }, 'e');
  return base::parse_number(text);
}

ProgressPattern::ProgressPattern(const std::string& regex, std::optional<double> total)
    : regex_(std::make_shared<RE2>(regex, RE2::Quiet)), total_(total) {
  if (!regex_->ok()) {
    throw base::BadInput(fmt::format("--progress: {}", regex_->error()),
                         R"(write it in RE2's syntax, as in --progress 'step (\d+)')");
  }
  if (regex_->NumberOfCapturingGroups() > 2) {
    throw base::BadInput(fmt::format("--progress has {} groups, and takes only the position and the total",
                                     regex_->NumberOfCapturingGroups()),
                         "write the others as (?:...)");
  }
}

bool ProgressPattern::counts() const { return regex_->NumberOfCapturingGroups() == 0; }

void ProgressScanner::scan(std::string_view bytes, uint64_t now_ns) {
  const auto add = [&](char byte) {
    if (line_.size() == longest_scanned_line) {
      match(false);
      constexpr size_t dropped = longest_scanned_line * 7 / 8;
      line_.erase(0, dropped);
      matched_ = std::max(matched_, dropped + 1) - dropped;  // Never 0, where ^ would match.
    }
    line_ += byte;
    printed_ns_ = now_ns;
  };
  escapes_.scan(bytes, add, [&] { end_line(); });
  match(false);
}

void ProgressScanner::end_line() {
  match(true);
  line_.clear();
  matched_ = 0;
}

void ProgressScanner::match(bool is_whole) {
  const RE2& regex = pattern_.regex();
  const int groups = regex.NumberOfCapturingGroups();
  std::array<re2::StringPiece, 3> found;
  while (matched_ < line_.size() &&
         regex.Match(line_, matched_, line_.size(), RE2::UNANCHORED, found.data(), 1 + groups)) {
    const size_t end = found[0].end() - line_.data();
    if (end == line_.size() && !is_whole) return;  // More digits may follow.
    const bool is_first = matched_ == 0;
    matched_ = found[0].empty() ? end + 1 : end;
    // A pattern that can match nothing at all counts once in a line.
    if (is_first || !found[0].empty())
      take_({printed_ns_, printed_number({found[1].data(), found[1].size()}),
             printed_number({found[2].data(), found[2].size()})});
  }
}

}  // namespace perfcast::collector
