#include "collector/traces.h"

#include <algorithm>
#include <cstdlib>

#include "instrument/trace/format.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;

constexpr long sample_ranks = 4;          // A manager and some of its workers.
constexpr size_t most_sample_files = 16;  // A rank may fork.

long rank_in_name(const fs::path& file) { return std::strtol(file.filename().c_str(), nullptr, 10); }

}  // namespace

std::vector<fs::path> trace_files(const fs::path& folder) {
  std::vector<std::pair<long, fs::path>> found;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder, absent)) {
    if (entry.path().extension() == trace::extension)
      found.emplace_back(rank_in_name(entry.path()), entry.path());
  }
  std::ranges::sort(found);
  std::vector<fs::path> files;
  files.reserve(found.size());
  for (auto& [rank, file] : found) files.push_back(std::move(file));
  return files;
}

std::vector<fs::path> sample_trace_files(const fs::path& folder) {
  std::vector<fs::path> files = trace_files(folder);
  std::erase_if(files, [](const fs::path& file) { return rank_in_name(file) >= sample_ranks; });
  files.resize(std::min(files.size(), most_sample_files));
  return files;
}

void add_trace(Timeline& timeline, std::string_view bytes) {
  try {
    timeline.traces.push_back(trace::parse(bytes));
  } catch (const trace::Unreadable&) {
    return;
  }
}

}  // namespace perfcast::collector
