#include "base/proc_file.h"

#include <cstdlib>
#include <fstream>
#include <string>

namespace perfcast::base {

std::optional<uint64_t> proc_field(const std::filesystem::path& file, std::string_view label, int radix) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(label)) return std::strtoull(&line[label.size()], nullptr, radix);
  }
  return std::nullopt;
}

}  // namespace perfcast::base
