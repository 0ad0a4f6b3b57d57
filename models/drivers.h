// Tells people what a model's predictions depend on.
#pragma once

#include <functional>
#include <vector>

#include "models/encoding.h"
#include "models/regression.h"
#include "models/trend.h"

namespace perfcast::models {

using PredictLogSeconds = std::function<std::vector<double>(const std::vector<Row>&)>;

// A driver for each input that has a column. Its share is how far predictions move when rows, which must be
// in random order, trade that input.
std::vector<Driver> find_drivers(std::vector<Row> rows, const Encoding& encoding, const Trend& trend,
                                 const PredictLogSeconds& predict);

}  // namespace perfcast::models
