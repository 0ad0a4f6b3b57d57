#include "collector/memory/memory_log.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <fstream>
#include <sstream>
#include <tuple>
#include <utility>

#include "base/descriptor.h"
#include "instrument/trace/environment.h"
#include "instrument/trace/skipping.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;

constexpr const char* log_extension = ".memory";
// So a log has some thousand lines at most, however long its job runs.
constexpr double logged_peak_ratio = 1.005;
constexpr size_t most_changes_in_probe = 20000;

std::string own_host() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

NodeMemory read_log(const fs::path& file) {
  const std::string name = file.stem();
  NodeMemory node{name.substr(0, name.find(','))};
  std::ifstream lines(file);
  // The last line may be cut.
  for (std::string line; std::getline(lines, line) && !lines.eof();) {
    node.was_killed |= line == "killed";
    node.has_run_srun |= line == "srun";
    MemorySample sample;
    if (std::istringstream(line) >> sample.seconds >> sample.level.bytes >> sample.level.own_bytes >>
        sample.level.reserved_bytes)
      node.samples.push_back(sample);
  }
  std::ranges::stable_sort(node.samples, {}, &MemorySample::seconds);
  return node;
}

}  // namespace

double NodeMemory::peak() const {
  double most = 0;
  for (const MemorySample& sample : samples) most = std::max(most, sample.level.bytes);
  return most;
}

MemoryLog::MemoryLog(const fs::path& trace_folder, const std::string& node)
    : file_(trace_folder / (own_host() + "," + node + log_extension)),
      changes_left_(access((trace_folder / trace::moves_folder).c_str(), F_OK) == 0 ? most_changes_in_probe
                                                                                    : 0) {
  append("");  // The node is metered, however brief the job.
}

// By its path each time, so that nothing is written once the run's folder has moved.
void MemoryLog::append(const std::string& line) const {
  const base::Descriptor file(open(file_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  std::ignore = write(file.get(), (line + '\n').data(), line.size() + 1);
}

void MemoryLog::add(const MemoryLevel& level) {
  const bool is_change = changes_left_ > 0 && (level.own_bytes != last_.own_bytes ||
                                               level.bytes < last_.bytes / logged_peak_ratio);
  if (!is_change && level.bytes <= logged_peak_ratio * peak_) return;
  changes_left_ -= is_change;
  last_ = level;
  peak_ = std::max(peak_, level.bytes);
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  std::string line = std::to_string(now.count());
  for (const double bytes : {level.bytes, level.own_bytes, level.reserved_bytes})
    line += ' ' + std::to_string(static_cast<uint64_t>(bytes));
  append(line);
}

void MemoryLog::note_srun() {
  if (!std::exchange(has_noted_srun_, true)) append("srun");
}

std::vector<NodeMemory> read_memory_logs(const fs::path& trace_folder) {
  std::vector<NodeMemory> nodes;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(trace_folder, absent)) {
    if (entry.path().extension() == log_extension) nodes.push_back(read_log(entry.path()));
  }
  if (nodes.size() == 1 && nodes[0].has_run_srun && !fs::exists(trace_folder / trace::steps_folder, absent))
    nodes.clear();
  return nodes;
}

}  // namespace perfcast::collector
