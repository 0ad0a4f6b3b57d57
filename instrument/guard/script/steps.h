// The steps of a script: the programs that its shells start, but for utilities. The first guard reports each,
// and on Perfcast's order ends one early or passes over it, as if it had succeeded.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "instrument/guard/script/false_reads.h"
#include "instrument/guard/script/series.h"

namespace perfcast::guard {

// A program that is about to start.
struct Launch {
  std::vector<std::string> words;        // as it was asked for
  std::vector<std::string> final_words;  // with its interpreter, if it has one
  const std::vector<std::string>& environment;
  std::function<std::string(const std::string& path)> read;  // as the job sees the file
  std::function<bool(const std::string& path)> is_changed;   // by the job
};

class ScriptSteps {
 public:
  ScriptSteps(Scratch& scratch, Processes& processes, FalseReads& reads)
      : scratch_(scratch), processes_(processes), reads_(reads) {}

  // The process has its `next_program`. Returns false if that is to be passed over.
  bool starts(GuardedProcess& process, const Launch& launch);
  void ended(const GuardedProcess& process);
  // Only once the job is cut off.
  void obey_orders();

 private:
  bool decide(GuardedProcess& process, const Launch& launch);
  void start_script(GuardedProcess& process, const Launch& launch);
  bool start_step(GuardedProcess& process, const Launch& launch);
  bool passes_over(const SeriesTurn& turn, const Launch& launch);
  void end_early(Step& step);

  Scratch& scratch_;
  Processes& processes_;
  FalseReads& reads_;
  CommandSeries series_;
  size_t scripts_ = 0;
  size_t steps_ = 0;
  std::map<size_t, std::shared_ptr<Step>> running_;
  std::map<size_t, size_t> next_samples_;  // of the series to pass over; 0 until their next turn
  std::map<size_t, FileTime> series_starts_;
  std::map<size_t, std::shared_ptr<Step>> last_samples_;
};

}  // namespace perfcast::guard
