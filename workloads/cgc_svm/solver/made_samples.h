// Made rows of any size, the same on any number of ranks. The classes meet at a curved and noisy boundary.
#pragma once

#include "workloads/device/ranks.h"
#include "workloads/libsvm/samples.h"

namespace perfcast::workloads::svm {

struct SampleRecipe {
  uint64_t rows = 0;
  uint64_t features = 20;
  uint64_t nonzeros =
      0;  // features drawn for each row, the low ones more often, as words are; 0 gives it all
  uint64_t seed = 1;
};

// This rank's share of `count` rows, from row `first` of an endless sequence.
Samples make_samples(const SampleRecipe& recipe, uint64_t first, uint64_t count, RankPlace job);

}  // namespace perfcast::workloads::svm
