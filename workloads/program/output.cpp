#include "workloads/program/output.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "base/error.h"
#include "workloads/program/world.h"

namespace perfcast::workloads {

void print_once(const std::string& text) {
  if (my_rank() == 0 && (std::fputs(text.c_str(), stdout) == EOF || std::fflush(stdout) != 0)) {
    throw base::Error(fmt::format("cannot write the result: {}", std::strerror(errno)));
  }
}

void warn_once(const std::string& sentence) {
  if (my_rank() == 0) fmt::print(stderr, "warning: {}\n", sentence);
}

}  // namespace perfcast::workloads
