// Tells people what a model's predictions depend on.
#pragma once

#include <functional>
#include <vector>

#include "models/data/encoding.h"
#include "models/regression/regression.h"
#include "models/trend/trend.h"

namespace perfcast::models {

using PredictLogSeconds = std::function<std::vector<double>(const std::vector<FeatureRow>&)>;

// A driver for each input that has a column. Its share is how far predictions move when rows, which must be
// in random order, trade that input.
std::vector<Driver> find_drivers(std::vector<FeatureRow> rows, const Encoding& encoding, const Trend& trend,
                                 const PredictLogSeconds& predict);

using PredictQuestions = std::function<std::vector<double>(const std::vector<Question>&)>;

// The same for a model that has no trend of its own: a driver for each domain that varies. The examples may
// be few, so an input also takes the ends of its range, and its words.
std::vector<Driver> find_drivers(const std::vector<Example>& examples, const std::vector<Domain>& domains,
                                 const PredictQuestions& log_seconds_of);

}  // namespace perfcast::models
