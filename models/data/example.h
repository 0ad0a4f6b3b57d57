// What a model learns from, and is asked about.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace perfcast::models {

// A number or a word. An input that is not in the map is absent, which is not 0.
using Value = std::variant<double, std::string>;
using Inputs = std::map<std::string, Value, std::less<>>;

// What is known about a run before it ends.
struct Question {
  Inputs inputs;
  double elapsed = 0;  // seconds that a probe measured; only the rest of the run is modelled
};

struct Example {
  Question question;
  double seconds = 0;        // the whole run, including `elapsed`
  bool lower_bound = false;  // it was cut short, so it needed at least this long
  // Runs with the same text here, such as their command line, are repeats. Where it is empty, runs with
  // equal inputs are; recorded features are never equal, as they include timers.
  std::string repeat_key;
};

struct FitOptions {
  uint64_t seed = 0;
  // False for parameters, which the user chose: all that vary are used. True for recorded features,
  // of which there are thousands: a few are kept.
  bool select = false;
  // Among inputs that move together, selection keeps the one that comes first here.
  std::vector<std::string> preferred;
  // Inputs that estimate the modelled seconds by themselves, such as a loop's bound times its pace.
  // The trend tries each with an exponent of exactly 1.
  std::vector<std::string> estimates;
  // With a source and `select`: inputs that never varied for the source, so that it cannot know their effect.
  std::vector<std::string> added;
};

}  // namespace perfcast::models
