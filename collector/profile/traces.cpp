#include "collector/profile/traces.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "instrument/trace/format.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;

// After the first, one that lived less has shown no pace.
constexpr double shortest_sampled_seconds = 0.1;

long rank_in_name(const fs::path& file) { return std::strtol(file.filename().c_str(), nullptr, 10); }

// By its file alone, as there may be too many to read.
struct TracedProcess {
  fs::path file;
  double started = 0;  // both in seconds since 1970
  double written = 0;

  double seconds() const { return written - started; }
};

// From RANK.HOST.PID.START.trace.
TracedProcess process_behind(const fs::path& file) {
  const std::string start = file.stem().extension();
  struct stat status{};
  stat(file.c_str(), &status);
  return {file, start.empty() ? 0 : 1e-9 * static_cast<double>(std::strtoull(&start[1], nullptr, 16)),
          static_cast<double>(status.st_mtim.tv_sec) + 1e-9 * static_cast<double>(status.st_mtim.tv_nsec)};
}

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

std::vector<fs::path> sample_trace_files(const fs::path& folder, size_t group) {
  std::vector<fs::path> files = trace_files(folder);
  std::erase_if(files, [](const fs::path& file) { return rank_in_name(file) >= trace::sampled_ranks; });
  if (files.size() <= group) return files;
  std::vector<TracedProcess> left;
  std::ranges::transform(files, std::back_inserter(left), process_behind);
  std::set<fs::path> chosen;
  const auto choose_highest = [&](const auto& key) {
    std::ranges::sort(left, {}, key);
    for (size_t i = 0; i < group && !left.empty(); ++i, left.pop_back()) chosen.insert(left.back().file);
  };
  choose_highest(
      [](const TracedProcess& one) { return std::pair(rank_in_name(one.file) == no_rank, -one.started); });
  std::erase_if(left, [](const TracedProcess& one) { return one.seconds() < shortest_sampled_seconds; });
  choose_highest(&TracedProcess::written);
  choose_highest(&TracedProcess::seconds);
  std::erase_if(files, [&](const fs::path& file) { return !chosen.contains(file); });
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
