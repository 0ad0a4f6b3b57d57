#include "cli/studies/progress.h"

#include <unistd.h>

#include <cstdio>

#include "cli/output.h"

namespace perfcast::cli {
namespace {

constexpr std::chrono::seconds between_log_lines{5};

}  // namespace

ProgressLine::ProgressLine() : on_terminal_(isatty(STDERR_FILENO)) {}

void ProgressLine::show(const std::string& line) {
  if (on_terminal_) {
    // With wrapping off, a line that is too long is cut, and the next one still replaces it.
    std::fprintf(stderr, "\r\033[K\033[?7l%s\033[?7h", printable(line).c_str());
    is_drawn_ = true;
  } else if (const auto now = std::chrono::steady_clock::now(); now >= next_) {
    std::fprintf(stderr, "%s\n", printable(line).c_str());
    next_ = now + between_log_lines;
  }
}

void ProgressLine::clear() {
  if (is_drawn_) std::fputs("\r\033[K", stderr);
  is_drawn_ = false;
}

}  // namespace perfcast::cli
