// A log's bytes, for readers of lines and of JSON alike: which of them it needs shows only in its first
// bytes, and standard input cannot be opened twice.
#pragma once

#include <functional>
#include <optional>
#include <streambuf>
#include <string>
#include <string_view>
#include <vector>

namespace perfcast::scheduler {

class LogStream : public std::streambuf {
 public:
  // `next_block` gives bytes that stay valid until its next call, and none at the end. It is told how many
  // lines next_line() has given since its last call.
  LogStream(std::string source, std::function<std::string_view(size_t lines)> next_block);

  // Passes over white space, and shows what follows it in the present block; empty at the end.
  std::string_view peek();
  // Without its LF, CRLF or CR; valid until the next call.
  std::optional<std::string_view> next_line();
  // The line of the byte read last, from 1.
  size_t line();
  // For a parser that holds each value whole: a value ends here. Reading on for 16 MiB after that is refused.
  void end_value() { bytes_of_value_ = 0; }

 private:
  int_type underflow() override;

  std::string source_;
  std::function<std::string_view(size_t)> next_block_;
  size_t lines_given_ = 0;
  size_t bytes_of_value_ = 0;
  std::string line_;
  const char* counted_ = nullptr;  // lines are counted up to here
  size_t lines_ = 0;
  char line_end_ = '\n';
  bool in_line_ = false;
};

// The pieces between runs of blanks.
std::vector<std::string_view> words_of(std::string_view text);

}  // namespace perfcast::scheduler
