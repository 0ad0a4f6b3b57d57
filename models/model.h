// A model: all that Perfcast has learnt about one app on one machine, and the file that holds it.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "models/course.h"
#include "models/regression/regression.h"

namespace perfcast::models {

// The "seconds" of these are bytes.
struct MemoryModel {
  Regression node;  // the peak of all the job's processes on its fullest node
  std::optional<Regression> gpu;
};

// Predicts from what the user says of a run.
struct ParameterModel {
  Regression regression;
  // Every parameter of the runs, with its value where it was always the same.
  std::map<std::string, std::optional<Value>> parameters;
  std::optional<MemoryModel> memory;
};

// Where in a job a probe has seen enough.
struct ProbePoint {
  // A script may run instrumented programs one after another. This one, from 0, takes most of the time.
  size_t stage = 0;
  // Empty where no loop spans the run. A probe then waits only for values, and for `anchor`.
  std::string main_loop;
  // A feature that shows that the work has begun, so that no value still holds its default. May be empty.
  std::string anchor;
  bool uses_mpi = false;  // in every training run, so that a probe waits for MPI to start
};

// Predicts from a run's first moments.
struct ProbeModel {
  Regression regression;
  ProbePoint point;
  // How much the work's time varies between executions: a standard deviation of its logarithm. It is 0
  // where the regression uses no timing, as its own errors then include this.
  double noise = 0;
  // The values that were the same in every run, so that nothing is known of their effect.
  std::map<std::string, double> constants;
  // The features that a lean build must keep, each with its place, "heat.c:42", where it has one.
  std::map<std::string, std::string> features;
  // The fingerprints that each source file had in the training runs, by its name without the folder.
  std::map<std::string, std::set<uint64_t>> sources;
  std::optional<Course> course;  // where its runs have several phases, whose sum is an input
  std::optional<MemoryModel> memory;
};

// The model that another was transferred from.
struct SourceName {
  std::string app;
  std::string machine;
};

enum class TargetKind { time, memory, objective };  // a run's wall time, its peak memory, a study's objective
enum class TargetUnit { seconds, bytes, unknown };

// "seconds", "bytes", and empty for the rest.
std::string_view name_of(TargetUnit unit);
TargetUnit target_unit_named(std::string_view name);

// What a model predicts. The "seconds" of its examples and predictions are values of this.
struct Target {
  TargetKind kind = TargetKind::time;
  std::string name = "time";
  TargetUnit unit = TargetUnit::seconds;

  // Only then does the model give a time limit.
  bool is_time() const { return kind == TargetKind::time; }
};

// It has at least one of its two parts.
struct Model {
  std::string app;
  std::string machine;
  std::optional<ParameterModel> by_parameters;
  std::optional<ProbeModel> by_probe;
  std::optional<SourceName> source;
  std::string last_run;  // the id of the newest run that it learnt from; may be empty
  Target target;
};

// In training, a pace and the time that it foretells come from one execution, and share its luck. A
// probe and the job are two executions, so this widens the regression's interval by the noise of both.
Prediction predict(const ProbeModel& model, const Question& question, double confidence);

// How many runs it learnt from, on its own machine.
size_t runs_of(const Model& model);

// Whether it was learnt from probes, and not from measured runs.
bool is_of_forecasts(const Model& model);

// Throws Error.
void save_model(const Model& model, const std::filesystem::path& path);

// Throws BadInput for a file that is no model, is damaged or has a newer format.
Model load_model(const std::filesystem::path& path);

}  // namespace perfcast::models
