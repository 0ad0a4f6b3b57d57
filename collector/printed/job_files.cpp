#include "collector/printed/job_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <re2/re2.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/proc_file.h"
#include "instrument/trace/utilities.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;

// The first to start are the first ranks, which write the logs.
constexpr size_t most_processes = 16;
constexpr size_t most_logs = 8;
constexpr off_t most_bytes_at_once = 128 << 10;
constexpr size_t largest_input_bytes = 4 << 20;

struct OpenFile {
  fs::path link;
  std::string name;
};

std::vector<OpenFile> open_files(pid_t process) {
  std::vector<OpenFile> files;
  std::error_code gone;
  for (fs::directory_iterator entry(fmt::format("/proc/{}/fd", process), gone), end; entry != end;
       entry.increment(gone))
    files.push_back({entry->path(), fs::read_symlink(entry->path(), gone).filename()});
  return files;
}

uint64_t flags_of(const fs::path& link) {
  return base::proc_field(link.parent_path().parent_path() / "fdinfo" / link.filename(), "flags:", 8)
      .value_or(0);
}

}  // namespace

std::vector<base::Process> job_processes(pid_t ancestor) {
  std::vector<base::Process> all = base::descendants(ancestor);
  std::erase_if(all, [](const base::Process& one) { return one.zombie || one.name.starts_with("perfcast"); });
  all.resize(std::min(all.size(), most_processes));
  return all;
}

std::vector<std::string> words_of(pid_t process) {
  std::vector<std::string> words;
  std::ifstream file(fmt::format("/proc/{}/cmdline", process));
  for (std::string word; std::getline(file, word, '\0');) words.push_back(word);
  return words;
}

double bytes_taken_by(pid_t process) {
  return static_cast<double>(
      base::proc_field(fmt::format("/proc/{}/io", process), "rchar:").value_or(0) +
      1024 * base::proc_field(fmt::format("/proc/{}/status", process), "VmHWM:").value_or(0));
}

std::string read_as_seen_by(pid_t process, const fs::path& file) {
  const fs::path own = fmt::format("/proc/{}", process);
  fs::path path = file == "/dev/stdin" ? own / "fd/0" : own / "cwd" / file;
  for (const OpenFile& open : open_files(process)) {
    if (open.name == file.filename()) path = open.link;
  }
  try {
    // Reading a pipe would take the job's input.
    std::error_code gone;
    return fs::is_regular_file(path, gone) ? base::read_file(path, largest_input_bytes) : "";
  } catch (const base::Error&) {
    return "";
  }
}

void JobLogs::look(const std::vector<base::Process>& processes, pid_t ancestor) {
  static const RE2 log_name(R"((?i)log|\.out|\.err|\.txt$|progress)");
  // By name, as the guard gives the job a copy.
  std::set<std::string> inherited;
  for (const OpenFile& own : open_files(ancestor)) {
    if ((flags_of(own.link) & O_ACCMODE) != O_RDONLY) inherited.insert(own.name);
  }
  std::set<std::pair<dev_t, ino_t>> seen;
  for (const base::Process& process : processes) {
    for (const auto& [link, name] : open_files(process.id)) {
      struct stat status{};
      const bool is_stream = link.filename() == "1" || link.filename() == "2";
      if (!(is_stream || RE2::PartialMatch(name, log_name)) || stat(link.c_str(), &status) != 0 ||
          !S_ISREG(status.st_mode))
        continue;
      const auto flags = flags_of(link);
      const std::pair identity(status.st_dev, status.st_ino);
      if (inherited.contains(name) && !is_stream) continue;
      if ((flags & O_ACCMODE) == O_RDONLY || !seen.insert(identity).second || logs_.size() == most_logs)
        continue;
      // What a log held before is an earlier run's.
      if (!logs_.contains(identity))
        logs_[identity] = {name, base::Descriptor(open(link.c_str(), O_RDONLY | O_CLOEXEC)),
                           (flags & O_APPEND) || inherited.contains(name) ? status.st_size : 0};
    }
  }
  std::erase_if(logs_, [&](const auto& log) { return !seen.contains(log.first); });
}

std::vector<JobLogs::Text> JobLogs::read_new() {
  std::vector<Text> texts;
  for (auto& [identity, log] : logs_) {
    const off_t size = log.file ? lseek(log.file.get(), 0, SEEK_END) : 0;
    const off_t from =
        std::clamp(log.offset, std::max<off_t>(size - most_bytes_at_once, 0), std::max<off_t>(size, 0));
    std::string bytes(std::max<off_t>(size - from, 0), '\0');
    bytes.resize(std::max<ssize_t>(pread(log.file.get(), bytes.data(), bytes.size(), from), 0));
    log.offset = from + std::ssize(bytes);
    if (bytes.find('\0') != std::string::npos) {
      log.file = base::Descriptor();
    } else if (!bytes.empty()) {
      texts.push_back({log.name, std::move(bytes)});
    }
  }
  return texts;
}

}  // namespace perfcast::collector
