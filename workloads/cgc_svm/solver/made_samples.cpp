#include "workloads/cgc_svm/solver/made_samples.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "workloads/program/random.h"

namespace perfcast::workloads::svm {
namespace {

// With mean 0 and variance 1.
double standard_draw(SeededRandom& random) { return std::numbers::sqrt3 * (2 * random.uniform() - 1); }

std::vector<uint64_t> draw_features(const SampleRecipe& recipe, SeededRandom& random) {
  const bool dense = recipe.nonzeros == 0 || recipe.nonzeros >= recipe.features;
  std::vector<uint64_t> ids(dense ? recipe.features : recipe.nonzeros);
  std::iota(ids.begin(), ids.end(), 1);
  if (dense) return ids;
  for (uint64_t& id : ids)
    id = static_cast<uint64_t>(std::pow(static_cast<double>(recipe.features + 1), random.uniform()));
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

}  // namespace

Samples make_samples(const SampleRecipe& recipe, uint64_t first, uint64_t count, RankPlace job) {
  constexpr double noise = 0.1;
  Samples samples{.total = count};
  for (uint64_t row = first + job.rank; row < first + count; row += job.count) {
    SeededRandom random(recipe.seed, row);
    double score = noise * standard_draw(random);
    for (const uint64_t id : draw_features(recipe, random)) {
      const double value = standard_draw(random);
      // Weights fall with the id, so that most of the signal lies in few dimensions, as in real data.
      score += (id == 1 ? (value * value - 1) / 2 : value * (id % 2 == 0 ? 2 : -2) / static_cast<double>(id));
      samples.features.push_back(id);
      samples.values.push_back(value);
    }
    samples.starts.push_back(samples.features.size());
    // The first two rows see to it that there are two classes.
    samples.labels.push_back((row < 2 ? row == 0 : score > 0) ? 1 : -1);
  }
  return samples;
}

}  // namespace perfcast::workloads::svm
