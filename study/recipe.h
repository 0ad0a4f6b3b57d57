// How a configuration is built, run, measured and checked. Its lines hold placeholders such as {tile}.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace perfcast::study {

// Wall time, unless it names a pattern or a feature.
struct Measure {
  std::string pattern;
  std::string feature;
  std::string across = "max";  // of the ranks' values of the feature: min, max or sum

  bool is_wall_time() const { return pattern.empty() && feature.empty(); }
};

struct Recipe {
  std::string app;
  std::filesystem::path folder;  // absolute; where the lines run
  std::string command;
  std::string build;
  std::string check;
  std::map<std::string, std::string> environment;
  std::optional<double> timeout_seconds;
  std::optional<double> build_timeout_seconds;  // for the check too
  size_t repeats = 1;
  size_t warmup = 0;
  Measure objective;
  std::optional<Measure> limited;
};

}  // namespace perfcast::study
