// Looks up features in what `perfcast show --json` prints.
#pragma once

#include <string>
#include <vector>

#include "tests/support/json.h"

namespace perfcast::tests {

// The feature of that name, or null.
inline Json feature_named(const Json& shown, const std::string& name) {
  for (const auto& feature : shown.at("features")) {
    if (feature.at("name") == name) return feature;
  }
  return {};
}

// The sums of the features of one kind on one line.
inline std::vector<double> sums_at(const Json& shown, const std::string& kind, int line) {
  std::vector<double> sums;
  for (const auto& feature : shown.at("features")) {
    if (feature.at("kind") == kind && feature.value("line", 0) == line) sums.push_back(feature.at("sum"));
  }
  return sums;
}

}  // namespace perfcast::tests
