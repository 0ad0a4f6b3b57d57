// Why a trial was run, as the note that a study keeps with it.
#pragma once

#include <optional>
#include <string>

namespace perfcast::active_learning {

inline constexpr const char* chosen_purpose = "chosen";

// A sampled trial was drawn at random; its note, the JSON and the printed text call it "fair". Its importance
// weight is the chance that a uniform draw would have had over the chance that it had, so weighted errors
// speak for the whole space.
std::string sampled_purpose(double weight);
std::optional<double> importance_weight(const std::string& purpose);

}  // namespace perfcast::active_learning
