// Logistic regression with an L2 penalty and a free intercept. It minimises the mean over the n rows of
// log(1 + exp(-y (w.x + b))), plus |w|^2 / (2 C n): C means what it does to liblinear.
#pragma once

#include <memory>

#include "workloads/libsvm/samples.h"
#include "workloads/paramserver/learners/batches.h"
#include "workloads/paramserver/learners/learner.h"

namespace perfcast::workloads::paramserver {

// Collective. Its scores are test_accuracy and test_loss.
std::unique_ptr<SgdLearner> make_logistic(Samples train, Samples test, double cost, const Batching& batching);

}  // namespace perfcast::workloads::paramserver
