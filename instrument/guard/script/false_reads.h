// Notes who reads what a job has written since it may skip, which is false, or what a step has left
// unfinished. A file's time tells which step wrote it, also after a rename.
#pragma once

#include <ctime>
#include <map>
#include <string>
#include <vector>

#include "instrument/guard/files/view.h"
#include "instrument/guard/scratch.h"
#include "instrument/guard/tracing/processes.h"

namespace perfcast::guard {

// The kernel may stamp a file up to a tick earlier, which only CLOCK_REALTIME_COARSE is sure not to be ahead
// of.
FileTime file_clock(clockid_t clock = CLOCK_REALTIME);

class FalseReads {
 public:
  FalseReads(Scratch& scratch, const View& view, Processes& processes)
      : scratch_(scratch), view_(view), processes_(processes) {}

  void job_is_cut_off();
  // What was written from then until now.
  void mark_unfinished(FileTime since);
  // So that they count as written now, even where all is still in its buffers.
  void touch_outputs_of(const GuardedProcess& process) const;

  void opens_to_write(const GuardedProcess& writer, const std::string& name, int flags);
  // `changed` is the file's path in its layer, and empty for a real one.
  void opens(const GuardedProcess& reader, const std::string& name, const std::string& changed,
             int flags = O_RDONLY);
  // As its standard input.
  void inherits(const GuardedProcess& reader, const std::string& path);
  void ended(const GuardedProcess& process);

  // For a process that starts a program. One that is started by a program other than a shell or a launcher
  // has a driver, which may act on its results.
  void note_driver_of(const GuardedProcess& process);

 private:
  bool is_unfinished(FileTime written) const;
  void note_piped_drivers();

  Scratch& scratch_;
  const View& view_;
  Processes& processes_;
  std::optional<FileTime> cut_;
  std::map<pid_t, std::string> piped_drivers_;  // that read what a program of theirs prints
  std::map<std::string, double> begun_;         // when each file was last begun anew, since the cut
  std::set<std::pair<std::string, FileTime>> noted_;
  std::map<FileTime, FileTime> unfinished_;  // from and until
  std::map<pid_t, FileTime> copiers_;        // utilities that have read such a file, and since when
};

}  // namespace perfcast::guard
