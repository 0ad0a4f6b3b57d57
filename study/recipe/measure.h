// Takes a number from a finished run: from its output, or from what was recorded.
#pragma once

#include <filesystem>

#include "collector/profile/profile.h"
#include "study/recipe/recipe.h"

namespace perfcast::study {

// Throws Error, with a few words on why there is none.
double take(const Measure& measure, double seconds, const std::filesystem::path& output,
            const collector::Profile& profile);

// Throws BadInput.
void check_pattern(const std::string& pattern);

// "1500", "2GiB", "1.5 G" or "500MB". A bare letter is binary, as in Slurm. Throws BadInput.
double parse_amount(std::string_view text);

}  // namespace perfcast::study
