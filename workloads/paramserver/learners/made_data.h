// Sparse data of any size from a planted model. It is the same on any number of ranks.
#pragma once

#include "workloads/libsvm/samples.h"
#include "workloads/paramserver/learners/ratings.h"

namespace perfcast::workloads::paramserver {

// For ratings, a row is a user and a column an item. A few columns are far more common than the rest.
struct DataRecipe {
  uint64_t rows = 0;
  uint64_t columns = 10'000;
  uint64_t nonzeros = 32;  // in a row; at most `columns`
  uint64_t seed = 1;
};

// A test set has a fifth of the training set's entries.
enum class DataSplit { train, test };

// Each gives this rank's share. Collective; throws BadInput if it would not fit in memory.
Samples make_samples(const DataRecipe& recipe, DataSplit purpose);
std::vector<Rating> make_ratings(const DataRecipe& recipe, DataSplit purpose);

}  // namespace perfcast::workloads::paramserver
