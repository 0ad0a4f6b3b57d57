// The command line of cgc-svm.
#pragma once

#include <optional>
#include <string>

#include "workloads/cgc_svm/solver/made_samples.h"
#include "workloads/cgc_svm/solver/training.h"

namespace perfcast::workloads::svm {

struct SvmOptions {
  std::string train;
  std::string test;
  std::string model;
  std::string save;
  std::string predictions;
  SampleRecipe recipe;
  SvmProblem problem;  // a gamma of 0 waits for the number of features
  PipelineSettings pipeline;
  std::string device = "cpu";
  int devices = 0;
  bool json = false;
};

// Nothing if the help was asked for. Throws BadInput.
std::optional<SvmOptions> parse_options(int argc, const char* const* argv, RankPlace on_node);

}  // namespace perfcast::workloads::svm
