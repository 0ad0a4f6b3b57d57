// A status on standard error: one line that is redrawn on a terminal, and an occasional line in a log.
#pragma once

#include <chrono>
#include <string>

namespace perfcast::cli {

class ProgressLine {
 public:
  ProgressLine();
  ~ProgressLine() { clear(); }
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  void show(const std::string& line);
  // Makes room for other output.
  void clear();

 private:
  bool on_terminal_;
  bool is_drawn_ = false;
  std::chrono::steady_clock::time_point next_;
};

}  // namespace perfcast::cli
