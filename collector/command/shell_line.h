// The pipelines of a line of /bin/sh, by POSIX's grammar. Nothing is expanded, and what stands in $(...) or
// backticks is part of a word.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "collector/command/shell_lexer.h"

namespace perfcast::collector {

// One command of a pipeline.
struct ShellCommand {
  size_t begin = 0;  // its bytes in the line
  size_t end = 0;
  // Without their quotes, and without assignments and redirections. None for a group, a loop or the like.
  std::vector<std::string> words;
};

struct Pipeline {
  std::vector<ShellCommand> commands;  // at least one
  bool is_condition = false;           // after `!`, `if` or `while`
};

// In the order in which they end, so those in a group come before that of the group. None if the line's
// quotes or brackets do not match.
std::vector<Pipeline> pipelines_in(std::string_view line);

}  // namespace perfcast::collector
