// Baselines: samples that are kept under a name in the store, or in a file of the user's. Both are one JSON
// document, with a sample for each app, machine and set of parameters. It holds copies of the runs, so it
// outlives them and needs no store beside it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/error.h"
#include "collector/gate/sample.h"

namespace perfcast::collector {

// It ends in .json or starts with /, ./ or ../. Any other text is a name, which may have slashes, as branches
// do.
bool names_baseline_file(const std::string& name);

class Baseline {
 public:
  // Throws BadInput for a name that would leave the store, and for a file that holds something else.
  Baseline(std::filesystem::path store, std::string name);

  const std::filesystem::path& file() const { return file_; }

  // The one with that run's app, machine and parameters. Throws BadInput, with what there is.
  Sample sample_like(const base::Run& run) const;

  // In the place of the one like it. Throws Error, also for a sample with a fault by that clock.
  void save(const Sample& sample, Clock clock, const base::Warn& warn) const;

 private:
  std::vector<Sample> samples() const;
  [[noreturn]] void throw_absent() const;

  std::filesystem::path store_;
  std::string name_;
  std::filesystem::path file_;
};

}  // namespace perfcast::collector
