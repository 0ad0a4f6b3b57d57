// A log's bytes, for readers of lines and of JSON alike: which of them it needs shows only in its first
// bytes, and standard input cannot be opened twice.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "base/input.h"

namespace perfcast::scheduler {

class LogStream {
 public:
  // `next_block` gives bytes that stay valid until its next call, and none at the end. It is told how many
  // lines next_line() has given since its last call.
  LogStream(std::string source, std::function<std::string_view(size_t lines)> next_block);
  LogStream(const LogStream&) = delete;
  LogStream& operator=(const LogStream&) = delete;

  // Passes over white space, and shows what follows it in the present block; empty at the end.
  std::string_view peek();
  // Without its LF, CRLF or CR; valid until the next call.
  std::optional<std::string_view> next_line();
  // The line of the byte read last, from 1.
  size_t line() const { return lines_.number(); }
  // For a reader of single bytes.
  base::Lines& bytes() { return lines_; }
  // For a parser that holds each value whole: a value ends here. Reading on for 16 MiB after that is refused.
  void end_value() { bytes_of_value_ = 0; }

 private:
  std::string_view fetch();

  std::function<std::string_view(size_t)> next_block_;
  size_t lines_given_ = 0;
  size_t bytes_of_value_ = 0;
  base::Lines lines_;  // last, as it fetches at once
};

// The pieces between runs of blanks.
std::vector<std::string_view> words_of(std::string_view text);

}  // namespace perfcast::scheduler
