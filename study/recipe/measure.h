// Takes a number from a finished run: from its output or its files, or from what was recorded.
#pragma once

#include <filesystem>

#include "collector/profile/profile.h"
#include "study/recipe/json_measure.h"
#include "study/recipe/recipe.h"

namespace perfcast::study {

// One measure of one run. It is made before the run, in the run's folder.
class Reading {
 public:
  // `values` are for the placeholders in a file's name.
  Reading(Measure measure, const base::Params& values);

  // Throws Error, with a few words on why there is none.
  double take(double seconds, const std::filesystem::path& output, const collector::Profile& profile) const;

 private:
  Measure measure_;
  std::optional<JsonMeasure> json_;
};

// Throws BadInput.
void check_pattern(const std::string& pattern);

// "1500", "2GiB", "1.5 G" or "500MB". A bare letter is binary, as in Slurm. Throws BadInput.
double parse_amount(std::string_view text);

}  // namespace perfcast::study
