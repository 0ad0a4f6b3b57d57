// What one stream of a job's output says, if it is that of a known program.
#pragma once

#include "collector/printed/known_programs.h"

namespace perfcast::collector {

class KnownLines {
 public:
  // Takes each whole line, also while its program has yet to be found among the job's processes. Returns the
  // position that it has. Where the total is a length, one that is reset runs on.
  std::optional<double> take(const KnownProgram& program, std::string_view line);

  // For its next run.
  void restart() { last_ = before_resets_ = 0; }

  bool has_other_exit() const { return has_other_exit_; }

 private:
  std::optional<double> read_column(const std::string& heading, std::string_view line);

  size_t column_ = 0;
  size_t columns_ = 0;  // 0 until the heading has come
  double last_ = 0;
  double before_resets_ = 0;
  bool has_other_exit_ = false;
};

}  // namespace perfcast::collector
