// The command line of paramserver.
#pragma once

#include <optional>
#include <string>

#include "workloads/paramserver/learners/factorisation.h"
#include "workloads/paramserver/learners/made_data.h"
#include "workloads/paramserver/planning/plan.h"

namespace perfcast::workloads::paramserver {

struct Options {
  std::string train;  // empty: make the data
  std::string test;
  Recipe recipe;
  bool factorise = false;
  double cost = 1;
  Factoring factoring;
  Batching batching;
  Policy policy;
  Schedule schedule;
  std::string checkpoint;
  std::optional<Question> plan;
  std::string out;
  bool json = false;
};

// Nothing if --help was asked for. Throws BadInput.
std::optional<Options> parse_options(int argc, const char* const* argv);

}  // namespace perfcast::workloads::paramserver
