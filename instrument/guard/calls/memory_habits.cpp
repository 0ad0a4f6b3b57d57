#include "instrument/guard/calls/memory_habits.h"

namespace perfcast::guard {
namespace {

// Less is within the margin of any request.
constexpr off_t telling_tmpfs_bytes = 16 << 20;
constexpr size_t most_weighed_files = 10000;
// A look at one takes a few microseconds.
constexpr double pause_seconds_per_file = 2e-4;

}  // namespace

void MemoryHabits::opens(const std::string& program, const std::string& path, const ResolvedPath& place,
                         int flags) {
  if (is_within(path, "/sys/fs/cgroup") &&
      is_one_of(last_name(path), {"memory.max", "memory.limit_in_bytes"}))
    scratch_.note_once(Note::memory_habit,
                       program + " reads the job's limit on memory, and may size itself by that");
  // What is opened only to write cannot be mapped, and so is in no process's memory.
  if (place.error || place.mount->kind != Mount::Kind::memory || (flags & O_ACCMODE) != O_WRONLY ||
      (place.type() && place.type() != S_IFREG))
    return;
  if (files_.size() < most_weighed_files) files_.insert(place.upper());
  mount_ = parent_of(place.name);
}

void MemoryHabits::weigh(bool is_last) {
  if (files_.empty() || (!is_last && seconds_since_1970() < next_look_)) return;
  next_look_ = seconds_since_1970() + pause_seconds_per_file * static_cast<double>(files_.size());
  off_t bytes = 0;
  for (const std::string& name : files_) {
    struct stat file{};
    if (stat(name.c_str(), &file) == 0) bytes += file.st_size;
  }
  if (bytes < telling_tmpfs_bytes && files_.size() < most_weighed_files) return;
  scratch_.note_once(Note::memory_habit, "its files in " + mount_ + " take memory too");
  files_.clear();
}

}  // namespace perfcast::guard
