// Finds a job's progress in its output and its logs, with no pattern given.
#pragma once

#include <map>
#include <mutex>
#include <thread>

#include "collector/output/escapes.h"
#include "collector/printed/counters.h"
#include "collector/printed/job_files.h"
#include "collector/printed/known_lines.h"

namespace perfcast::collector {

// All its members may be called from any thread.
class ProgressFinder {
 public:
  // Throws BadInput.
  ProgressFinder() = default;

  // From now on a thread reads the logs of that process's descendants, and `output` unless it is -1.
  void watch(pid_t ancestor, int output = -1);
  // What the job has printed just now.
  void take(std::string_view bytes);

  Printed printed();
  // What follows is another program's.
  void forget();

 private:
  struct Stream {
    Escapes escapes;
    std::string line;
    bool moves_up = false;
    std::map<const KnownProgram*, KnownLines> known;
  };
  // The known program that is running.
  struct Running {
    const KnownProgram* program = nullptr;
    InputTotal total;
    std::optional<double> last_position;
    bool is_silent = true;  // It is alive, and has given no position.
  };

  void keep_reading(pid_t ancestor, int output, const std::stop_token& stop);
  void look_at_processes(pid_t ancestor, double now);
  void read_logs();
  void scan(const std::string& log, std::string_view bytes);
  void read_line(const std::string& log, std::string_view line, double now, bool is_whole);
  void read_known(const std::string& log, std::string_view line, double now);

  const std::vector<KnownProgram> programs_ = read_known_programs();
  JobLogs logs_;
  double bytes_taken_ = 0;
  std::map<pid_t, bool> met_;  // the processes that have been seen, and whether each is a known program

  std::mutex mutex_;                       // for all that follows
  std::map<std::string, Stream> streams_;  // by the log's name; the output has none
  PrintedCounters counters_;
  Running running_;
  std::map<const KnownProgram*, double> printed_totals_;
  double grown_ = 0;      // when the job last looked as if it were starting
  double allowance_ = 0;  // of bytes to read
  double allowed_at_ = 0;
  std::jthread thread_;
};

}  // namespace perfcast::collector
