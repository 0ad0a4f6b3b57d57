// The names of a probe model's inputs, which its file stores, and how people read them.
#pragma once

#include <string>
#include <vector>

#include "models/model.h"

namespace perfcast::forecast {

enum class InputKind {
  feature,           // as it was recorded
  per_iteration,     // a count, over the main loop's iterations
  iterations,        // until a bound is met
  seconds,           // those iterations at the pace
  decay_iterations,  // the same two, for a bound that is neared by a factor each time
  decay_seconds,
  projection,         // the main loop's seconds
  parameter,          // that the user gave
  parameter_seconds,  // that times the pace
  pace,               // seconds for one iteration of the main loop
  ranks,
  phases,  // the sum over the phases of the model's course
};

struct ProbeInput {
  InputKind kind = InputKind::feature;
  std::string subject;  // the feature or parameter; empty for the last three kinds

  static ProbeInput named(const std::string& name);
  std::string name() const;

  bool is_parameter() const { return kind == InputKind::parameter || kind == InputKind::parameter_seconds; }
  // It is itself an estimate of the time.
  bool is_seconds() const;
  // It holds the job's pace, and not only its values and counts.
  bool is_timing() const { return kind == InputKind::pace || (is_seconds() && kind != InputKind::phases); }
  // From which it is worked out.
  std::vector<std::string> features() const;
};

// Adds the input `phases`, once the job has set all the values that it needs.
void add_phase_sum(const models::Course& course, models::Inputs& inputs);

// "heat.c:42"; empty for a parameter, where `probe` is null, and for an input that has no place.
std::string place_of(const models::ProbeModel* probe, const std::string& input);

// In the source's words: the place stands for the file in the name.
std::string describe_input(const std::string& input, const std::string& place);

}  // namespace perfcast::forecast
