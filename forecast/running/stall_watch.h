// Tells when a running job has made no progress for much longer than ever before.
//
// A trace keeps few old snapshots, so only one who looks all along knows the job's pauses. A look reads the
// first few ranks. All ranks are read only once those have been quiet for half the time allowed, again at its
// end, and then each time the quiet has doubled.
#pragma once

#include <filesystem>
#include <optional>

#include "forecast/running/roster.h"

namespace perfcast::forecast {

class StallWatch {
 public:
  // `owner` has started the job. `least_seconds` replaces the usual shortest stall.
  StallWatch(std::filesystem::path folder, pid_t owner, std::optional<double> least_seconds)
      : folder_(std::move(folder)), owner_(owner), least_seconds_(least_seconds) {}

  // `elapsed` is the job's time, and `passed` that since the last look in which the job could run.
  const std::optional<Stall>& look(double elapsed, double passed);

 private:
  double allowed_quiet() const;
  bool shows_progress(Roster& roster) const;
  void sweep(const std::vector<std::filesystem::path>& files, const std::vector<base::Process>& local);
  std::vector<const Member*> present_members() const;
  void end_quiet(bool was_a_pause);

  std::filesystem::path folder_;
  pid_t owner_;
  std::optional<double> least_seconds_;
  Roster sample_;
  Roster everyone_;
  double elapsed_ = 0;
  double progressed_ = 0;  // the job's time at its last progress
  double quiet_ = 0;
  double longest_pause_ = 0;
  double swept_ = 0;  // the quiet at the last reading of everyone, or 0
  std::optional<Stall> stall_;
};

// Looks until the job has ended, and keeps the note in its folder. For a child of the job's owner.
void watch_for_stalls(const std::filesystem::path& folder, std::optional<double> least_seconds);

}  // namespace perfcast::forecast
