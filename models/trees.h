// Boosted regression trees: the one place that calls XGBoost.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "models/sample.h"

namespace perfcast::models {

struct Boosting {
  int rounds = 0;
  std::map<std::string, std::string> parameters;  // XGBoost's own; its defaults hold for the others
};

class Trees {
 public:
  // Rows have one length, above 0. NaN is a missing value.
  static Trees fit(const std::vector<Row>& rows, const std::vector<double>& targets,
                   const Boosting& boosting);
  // XGBoost trusts what it loads, so the bytes must be those of to_ubjson().
  static Trees from_ubjson(const std::vector<uint8_t>& bytes);

  std::vector<double> predict(const std::vector<Row>& rows) const;
  std::vector<uint8_t> to_ubjson() const;

 private:
  explicit Trees(const std::vector<void*>& matrices);
  void set(const std::string& name, const std::string& value);

  std::shared_ptr<void> booster_;
};

}  // namespace perfcast::models
