#include "collector/formats/source.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/input.h"
#include "base/text.h"

namespace perfcast::collector {
namespace {

// More than the longest text that JSON may hold, so that a longer one is refused as such.
constexpr size_t start_bytes = (1 << 20) + (1 << 16);

}  // namespace

void Source::refuse(size_t line, const std::string& what, const std::string& fix) const {
  throw base::fault_at(name, line, what, fix);
}

void Source::for_each_line(const std::function<void(std::string_view, size_t)>& take) const {
  const std::string_view all = text;
  const char line_end = base::line_end_of(all.substr(0, start_bytes));
  for (size_t at = 0, number = 1; at < all.size(); ++number) {
    const size_t end = std::min(all.find(line_end, at), all.size());
    if (end > at) {
      if (const auto line = base::trimmed(all.substr(at, end - at)); !line.empty()) take(line, number);
    }
    at = end + 1;
  }
}

Source read_source(const std::string& path, const std::function<size_t(const Source&)>& most_bytes) {
  base::Input input(path);
  Source source{input.name()};
  input.read_into(source.text, start_bytes);
  if (source.text.starts_with(base::byte_order_mark)) source.text.erase(0, base::byte_order_mark.size());
  const size_t limit = most_bytes(source);
  if (!input.read_into(source.text, limit)) {
    throw base::BadInput(
        fmt::format("{} holds more than {} MiB, the limit for its format", source.name, limit >> 20),
        "split it, or keep less in it");
  }
  return source;
}

}  // namespace perfcast::collector
