// From a model's reading of a question to its interval and time limit, or the reason why it has none.
#pragma once

#include <vector>

#include "models/regression/parts.h"

namespace perfcast::models {

// The questions' sizes have been read.
std::vector<Prediction> answer(const Regression::Parts& parts, const std::vector<Question>& questions,
                               double confidence);

}  // namespace perfcast::models
