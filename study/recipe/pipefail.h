// Makes a pipeline fail when any of its commands does, so that `./app | tee log` cannot hide a crash.
//
// bash's pipefail will not do: /bin/sh may lack it, and it fails `./app | head` and `yes | ./app`.
#pragma once

#include <filesystem>
#include <string>

namespace perfcast::study {

enum class LineRole { work, check };

// A line for /bin/sh that does the same, but in which a pipeline has the status of a command of it that has
// failed. These are no failures:
// - A command ends because its reader has. `output`, the file with the line's standard error, tells of that
//   for one that ignores SIGPIPE.
// - grep finds nothing, or diff something; but in a check that only shows their text, that is the verdict.
// A condition, as after `if` or `!`, keeps the status of its last command.
std::string with_pipefail(const std::string& line, const std::filesystem::path& output, LineRole role);

}  // namespace perfcast::study
