// Why a trial was run, as the note that a study keeps with it.
#pragma once

#include <optional>
#include <string>

namespace perfcast::active_learning {

inline constexpr const char* chosen_purpose = "chosen";

// A fair trial was drawn by lot. Its weight is the chance that a uniform draw would have had over the chance
// that it had, so weighted errors speak for the whole space.
std::string fair_purpose(double weight);
std::optional<double> fair_weight(const std::string& purpose);

}  // namespace perfcast::active_learning
