// Follows the live ETA of a trial's run, to stop it once it is sure to outlast the strategy's cutoff. An ETA
// may be far too long, as where a printed total is only a cap, so the runs that end tell whether to trust it.
#pragma once

#include <filesystem>
#include <optional>

#include "collector/job/record.h"
#include "study/trial.h"

namespace perfcast::study {

class HopelessWatch {
 public:
  // Adds itself to the options of an unattended run, which it must outlive. The process that reads the ETA
  // leaves the longest that has lasted in `note`.
  HopelessWatch(const Order& order, std::filesystem::path note, collector::RecordOptions& options);

  // Of a run that is hopeless.
  std::optional<TrialForecast> forecast() const;
  // Of a run that has ended well: whether it took as long as its ETA said. Nothing if it had none.
  std::optional<bool> has_held(double seconds) const;

 private:
  const Order& order_;
  std::filesystem::path note_;
};

}  // namespace perfcast::study
