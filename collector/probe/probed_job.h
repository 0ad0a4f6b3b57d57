// A job that will be stopped part-way. It runs under the guard, so it changes nothing and leaves nothing.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "collector/job/job.h"
#include "collector/printed/finder.h"
#include "collector/probe/incidents.h"
#include "collector/probe/output_tail.h"
#include "collector/probe/scratch_folder.h"
#include "collector/profile/traces.h"

namespace perfcast::collector {

enum class ProbeMode {
  in_place,  // without the guard, so that the job changes the real files
  guarded,
  skipping,  // guarded, and its loops ask for orders
};

class ProbedJob {
 public:
  // Throws Error.
  ProbedJob(const std::vector<std::string>& command, const std::filesystem::path& store, ProbeMode mode,
            const std::optional<ProgressPattern>& progress = std::nullopt);
  ~ProbedJob();
  ProbedJob(const ProbedJob&) = delete;
  ProbedJob& operator=(const ProbedJob&) = delete;

  const ChildJob& job() const { return *job_; }

  // As ChildJob's. Throws Error where a part of the job could not be guarded, and so did not start.
  std::optional<Ending> wait(double seconds);

  // These leave out the guard's own time.
  Timeline timeline(Discount discount);
  double elapsed(Discount discount) const;  // up to the job's end, once it has ended

  // In the timeline's seconds since the launch.
  std::vector<NodeMemory> memory() const;

  const Script& script(Discount discount) const { return notes_.script(discount); }

  // What was found in the output of its latest step, where no pattern was given.
  Printed printed(Discount discount);

  Incidents incidents() const;
  const UsedFiles& files() const { return notes_.files(); }
  // The end of what the job has printed.
  std::string output() { return output_.text(); }

  // For a job that is to skip work, and must not tell anyone of its false results. It ends every connection
  // that leads out of the job, on every node, and allows no new one. Launchers still reach their daemons.
  // Returns why the job is not cut off, or nothing once it is.
  std::optional<std::string> cut_off();

  // Lets a loop skip ahead, or shortens a script. Both cut the job off first, and return why they could not.
  std::optional<std::string> let_skip(const trace::SkipOrder& order);
  std::optional<std::string> order_steps(trace::guard::StepOrder order, size_t subject);

  void stop();

 private:
  void give(trace::guard::Directive order);
  void check_refusal();
  std::optional<std::string> append_order(const std::filesystem::path& file, std::string_view bytes);
  void close_ended_steps(Timeline& timeline);

  bool in_place_;
  bool is_cut_off_ = false;
  ScratchFolder scratch_;
  std::optional<ProgressFinder> finder_;
  OutputTail output_;
  GuardNotes notes_{scratch_.path()};
  std::optional<ChildJob> job_;
  std::optional<Ending> ending_;
  ContentionMeter contention_;
  size_t last_ended_early_ = 0;
};

}  // namespace perfcast::collector
