// What cgc-svm prints.
#pragma once

#include "workloads/cgc_svm/options.h"

namespace perfcast::workloads::svm {

struct SvmResult {
  std::optional<SvmTraining> training;  // its model has been moved out
  uint64_t rows = 0;
  uint64_t features = 0;
  SvmKernel kernel;
  uint64_t test_rows = 0;
  double test_accuracy = 0;
  double test_seconds = 0;
  double peak_bytes = 0;  // of the largest rank
};

void print_outcome(const SvmResult& outcome, const SvmOptions& options);

}  // namespace perfcast::workloads::svm
