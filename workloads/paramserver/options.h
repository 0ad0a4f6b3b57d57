// The command line of paramserver.
#pragma once

#include <optional>
#include <string>

#include "workloads/paramserver/learners/factorisation.h"
#include "workloads/paramserver/learners/made_data.h"
#include "workloads/paramserver/planning/plan.h"

namespace perfcast::workloads::paramserver {

struct ParamServerOptions {
  std::string train;  // empty: make the data
  std::string test;
  DataRecipe recipe;
  bool factorise = false;
  double cost = 1;
  Factoring factoring;
  Batching batching;
  ServerPolicy policy;
  TrainingSchedule schedule;
  std::string checkpoint;
  std::optional<PlanRequest> plan;
  std::string out;
  bool json = false;
};

// Nothing if --help was asked for. Throws BadInput.
std::optional<ParamServerOptions> parse_options(int argc, const char* const* argv);

}  // namespace perfcast::workloads::paramserver
