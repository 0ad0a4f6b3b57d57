// Follows the live ETA of a trial's run, to stop it once it is sure to outlast the strategy's cutoff.
#pragma once

#include <filesystem>
#include <optional>

#include "collector/job/record.h"
#include "study/trial.h"

namespace perfcast::study {

class HopelessWatch {
 public:
  // Adds itself to the options of an unattended run, which it must outlive. The process that reads the ETA
  // leaves its forecast in `note`.
  HopelessWatch(double cutoff_seconds, std::filesystem::path note, collector::RecordOptions& options);

  // Of a run that is hopeless.
  std::optional<TrialForecast> forecast() const;

 private:
  std::filesystem::path note_;
};

}  // namespace perfcast::study
