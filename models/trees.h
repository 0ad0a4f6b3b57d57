// Boosted regression trees: the one place that calls XGBoost.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "models/sample.h"

namespace perfcast::models {

struct Boosting {
  int rounds = 0;
  std::map<std::string, std::string> parameters;  // XGBoost's own; its defaults hold for the others
};

// Given the rows' present scores, writes the first and second derivative of the loss at each.
using Objective =
    std::function<void(std::span<const float> scores, std::span<float> gradients, std::span<float> hessians)>;

class Trees {
 public:
  // Rows have one length, above 0. NaN is a missing value.
  static Trees fit(const std::vector<Row>& rows, const std::vector<double>& targets,
                   const Boosting& boosting);
  // With a loss of the caller's. `values` holds the rows one after another.
  static Trees fit(std::span<const float> values, size_t columns, const Objective& objective,
                   const Boosting& boosting);
  // XGBoost trusts what it loads, so the bytes must be those of to_ubjson().
  static Trees from_ubjson(const std::vector<uint8_t>& bytes);

  std::vector<double> predict(const std::vector<Row>& rows) const;
  std::vector<uint8_t> to_ubjson() const;
  // Each tree in XGBoost's text form, a node on each line.
  std::vector<std::string> to_text() const;

 private:
  explicit Trees(const std::vector<void*>& matrices);
  void set(const std::string& name, const std::string& value);

  std::shared_ptr<void> booster_;
};

}  // namespace perfcast::models
