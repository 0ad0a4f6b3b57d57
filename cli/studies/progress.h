// A status on standard error: one line that is redrawn on a terminal, and an occasional line in a log.
#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <string>

#include "cli/output.h"

namespace perfcast::cli {

class ProgressLine {
 public:
  ProgressLine() = default;
  ~ProgressLine() { clear(); }
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  void show(const std::string& line) {
    if (on_terminal_) {
      // With wrapping off, a line that is too long is cut, and the next one still replaces it.
      std::fprintf(stderr, "\r\033[K\033[?7l%s\033[?7h", printable(line).c_str());
      is_drawn_ = true;
    } else if (const auto now = std::chrono::steady_clock::now(); now >= next_) {
      std::fprintf(stderr, "%s\n", printable(line).c_str());
      next_ = now + between_log_lines;
    }
  }

  // Makes room for other output.
  void clear() {
    if (is_drawn_) std::fputs("\r\033[K", stderr);
    is_drawn_ = false;
  }

 private:
  static constexpr std::chrono::seconds between_log_lines{5};

  bool on_terminal_ = isatty(STDERR_FILENO);
  bool is_drawn_ = false;
  std::chrono::steady_clock::time_point next_;
};

}  // namespace perfcast::cli
