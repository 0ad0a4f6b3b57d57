// Trains the part of a model that predicts from a probe.
#pragma once

#include <optional>

#include "forecast/training.h"

namespace perfcast::forecast {

// What a probe would have seen of each run.
struct ProbeExamples {
  std::vector<models::Example> examples;
  std::vector<std::string> run_ids;  // one for each example
  models::FitOptions options;
  models::ProbeModel model;  // not yet fitted, and with every feature
};

// Whether an input holds the job's pace, and not only its values and counts.
bool is_timing(const std::string& input);

// Both give none when too few runs were instrumented or, where none was, showed an even pace.
std::optional<ProbeExamples> probe_examples(const TrainingRuns& runs, uint64_t seed, const base::Warn& warn,
                                            const models::ProbeModel* source = nullptr);
std::optional<models::ProbeModel> train_on_probes(const TrainingRuns& runs, uint64_t seed,
                                                  const base::Warn& warn,
                                                  const models::ProbeModel* source = nullptr);

// Whether the runs recorded any feature that the source reads.
bool shares_features(const models::ProbeModel& source, const TrainingRuns& runs);

// A source file's fingerprint goes by its name alone, as a lean build is often made in another folder.
std::string source_name(const std::string& path);

}  // namespace perfcast::forecast
