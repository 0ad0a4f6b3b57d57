// After a skip a job's data are false. This tells where that may have changed how long its later phases take.
#pragma once

#include <string>
#include <vector>

#include "collector/probe/incidents.h"
#include "forecast/skip/permit.h"

namespace perfcast::forecast {

// Whether the visit makes data that may decide how much later code has to do, such as a mesh or a list.
bool builds_data(const trace::TraceView& view, const trace::LoopVisit& visit, const Permit& permit);

struct Suspicion {
  const Permit* cause = nullptr;
  std::string sentence;
  double since = 0;           // from when the job may have been misled, in seconds since the launch
  bool is_from_jump = false;  // leaving the loop without a jump would not mislead it
};

struct FalseData {
  std::vector<Suspicion> suspicions;
  double unseen_seconds = 0;  // that slight work would add, if it is in proportion to what was skipped
};

// What has become of a job that has skipped.
struct Aftermath {
  const collector::Timeline& timeline;
  const std::vector<std::string>& command;  // it has numbers that the job knew from its start
  const collector::Incidents& incidents;
  const collector::Script& script;
  double now = 0;
  bool is_finished = false;  // without an error
};

FalseData suspect_false_data(const Aftermath& job, const std::vector<Permit>& permits);

}  // namespace perfcast::forecast
