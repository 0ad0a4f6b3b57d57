// A file of another tool, whole in memory, and errors that name a place in it.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace perfcast::collector {

// Room for 150,000 T4 results with 32 repeats each.
inline constexpr size_t largest_source = 256 << 20;

struct Source {
  std::string name;
  std::string text;  // without a byte-order mark

  // Throws BadInput.
  [[noreturn]] void refuse(size_t line, const std::string& what, const std::string& fix = {}) const;

  // Those that hold something, trimmed, with their numbers from 1.
  void for_each_line(const std::function<void(std::string_view, size_t)>& take) const;
};

// Reads a plain or compressed file, or standard input for "-". `most_bytes` gives the limit, from the file's
// start. Throws BadInput.
Source read_source(const std::string& path, const std::function<size_t(const Source& start)>& most_bytes);

}  // namespace perfcast::collector
