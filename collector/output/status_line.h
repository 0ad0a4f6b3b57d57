// Decides where Perfcast's own words may go among the job's, which share a terminal or a log with them.
//
// It does no I/O: each call returns the bytes to write. On a terminal the cursor is always left where the job
// put it, and the status is wiped before the job's next byte.
#pragma once

#include <string>
#include <string_view>

#include "collector/output/escapes.h"

namespace perfcast::collector {

class StatusLine {
 public:
  explicit StatusLine(bool on_terminal) : on_terminal_(on_terminal) {}

  // Replaces the line that is kept on a terminal.
  void keep(std::string status);
  // A line that stays. It waits for the job's line to end.
  void say(std::string_view line, double now);

  // The job's bytes, with what has to go among them.
  std::string pass(std::string_view bytes, double now);
  // For a moment at which the job is silent. `columns` is 0 while the terminal is not ours to draw on.
  std::string idle(size_t columns, double now);
  // The shell has written to the terminal, so that wiping would hit its words.
  void forget() { drawn_ = Place::nowhere; }
  // Wipes the status, and gives the lines that still wait.
  std::string finish();

 private:
  enum class Place { nowhere, here, below };

  std::string wipe();
  void follow(char byte, double now);
  bool job_has_screen(double now) const;

  bool on_terminal_;
  std::string status_;
  Place drawn_ = Place::nowhere;
  bool is_stale_ = false;
  std::string waiting_;
  double waiting_since_ = 0;

  Escapes escapes_;
  bool line_is_empty_ = true;
  bool is_bar_ = false;  // the line has had a carriage return
  size_t column_ = 0;
  int unfinished_bytes_ = 0;  // of a character in UTF-8
  bool on_other_screen_ = false;
  double steered_until_ = 0;
};

}  // namespace perfcast::collector
