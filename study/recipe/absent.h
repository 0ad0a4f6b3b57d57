// What a study's lines get for a parameter that is absent from a trial, as its `when` does not hold.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "study/recipe/recipe.h"

namespace perfcast::study {

// With each absent parameter as its `otherwise`, or else empty. That is all that a file's name needs.
base::Params with_otherwise(const Recipe& recipe, base::Params params);

// Whether the text has placeholders, and all are of absent parameters that have no `otherwise`.
bool has_only_absent(std::string_view text, const Recipe& recipe, const base::Params& params);

// Without the placeholders that stand for nothing, and without the options whose value they are:
// --momentum={momentum}, -DSIZE={size}, -m {momentum}.
std::string line_without_absent(std::string line, const Recipe& recipe, const base::Params& params);

// The same for a variable's value. Nothing if the variable is there only for absent parameters.
std::optional<std::string> value_without_absent(const std::string& value, const Recipe& recipe,
                                                const base::Params& params);

}  // namespace perfcast::study
