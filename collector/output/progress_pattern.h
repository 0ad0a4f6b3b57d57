// Finds in a job's output how far the job has come.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "collector/output/escapes.h"

namespace re2 {
class RE2;
}

namespace perfcast::collector {

// Also as padded, with commas between thousands, with Fortran's exponent, and scaled as in `1.20k`.
std::optional<double> printed_number(std::string_view printed);

// The first group is the position and the second the total. With no group, matches are counted.
class ProgressPattern {
 public:
  // `total` overrules the second group. Throws BadInput.
  ProgressPattern(const std::string& regex, std::optional<double> total);

  const re2::RE2& regex() const { return *regex_; }
  std::optional<double> total() const { return total_; }
  bool counts() const;

 private:
  std::shared_ptr<const re2::RE2> regex_;
  std::optional<double> total_;
};

// What a match captured. A group that took no part in it is absent, and so is one that holds no number.
struct ProgressMatch {
  uint64_t printed_ns = 0;
  std::optional<double> position;
  std::optional<double> total;
};

// Matches one stream line by line, without its escape sequences. A carriage return ends a line too.
class ProgressScanner {
 public:
  using Take = std::function<void(const ProgressMatch&)>;

  ProgressScanner(ProgressPattern pattern, Take take)
      : pattern_(std::move(pattern)), take_(std::move(take)) {}

  void scan(std::string_view bytes, uint64_t now_ns);
  // At the end of the stream.
  void end_line();

 private:
  void match(bool is_whole);

  ProgressPattern pattern_;
  Take take_;
  Escapes escapes_;
  std::string line_;
  size_t matched_ = 0;  // where in the line the next match may start
  uint64_t printed_ns_ = 0;
};

}  // namespace perfcast::collector
