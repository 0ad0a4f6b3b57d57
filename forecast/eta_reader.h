// When a job that is running in a store will end, and whether that is within its limit.
#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "collector/job/running_job.h"
#include "collector/job/time_limit.h"
#include "forecast/estimate/estimate.h"

namespace perfcast::forecast {

// Keeps the models and the earlier runs that it has read from the store's files. It never opens the database.
class EtaReader {
 public:
  explicit EtaReader(std::filesystem::path store) : store_(std::move(store)) {}

  Estimate read(const collector::RunningJob& job, collector::Printed printed = {});

 private:
  std::filesystem::path store_;
  std::map<std::pair<std::string, std::string>, std::optional<models::Model>> models_;  // by app and machine
  std::map<std::string, std::optional<Precedent>> precedents_;                          // by run
};

// The limit is above `high`, `median`, `low` or none of them.
enum class Overrun { no, possible, likely, certain };

Overrun overrun_of(const Interval& time, const collector::TimeLimit& limit);

}  // namespace perfcast::forecast
