// Matrix factorisation: a rating is the mean, plus its user's and its item's bias, plus the product of their
// factors. Ratings are first scaled to a deviation of 1, so the loss and the penalty have no unit.
#pragma once

#include <memory>

#include "workloads/paramserver/learners/batches.h"
#include "workloads/paramserver/learners/learner.h"
#include "workloads/paramserver/learners/ratings.h"

namespace perfcast::workloads::paramserver {

struct Factoring {
  size_t factors = 16;
  double penalty = 0.05;  // on a row's squared length, for each of its ratings
};

// Collective. Its score is test_rmse, in the ratings' own unit.
std::unique_ptr<SgdLearner> make_factorisation(const std::vector<Rating>& train, std::vector<Rating> test,
                                               const Factoring& factoring, const Batching& batching);

}  // namespace perfcast::workloads::paramserver
