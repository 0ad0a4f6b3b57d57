#include "workloads/paramserver/learners/made_data.h"

#include <cmath>

#include "workloads/program/random.h"
#include "workloads/program/world.h"

namespace perfcast::workloads::paramserver {
namespace {

constexpr uint64_t training_per_test = 5;
// At the peak, while a learner sorts and numbers them.
constexpr double bytes_per_nonzero = 48;
constexpr double bytes_per_rating = 112;

// With this deviation of the true scores, the best possible accuracy is about 85%.
constexpr double score_deviation = 3.5;
// Ratings have a mean of 3, a signal of deviation 1 and of this rank, and noise.
constexpr int planted_factors = 4;
constexpr double mean_rating = 3;
constexpr double rating_noise = 0.3;

enum RandomStream : uint64_t { training_rows, test_rows, column_truth, row_truth };

// Of mean 0 and deviation 1.
double spread(SeededRandom& random) { return std::sqrt(3.0) * (2 * random.uniform() - 1); }

// Each of a row's entries comes from its own stripe of the columns, so they are distinct and ascend. The cube
// favours a stripe's first columns.
uint64_t draw_column(const DataRecipe& recipe, uint64_t entry, SeededRandom& random) {
  const uint64_t stripe = recipe.columns / recipe.nonzeros;
  const double draw = random.uniform();
  return 1 + entry * stripe + static_cast<uint64_t>(draw * draw * draw * static_cast<double>(stripe));
}

void require_room(const DataRecipe& recipe, double bytes_per_entry) {
  require_memory(bytes_per_entry * recipe.rows * (recipe.nonzeros + 1) / rank_count(),
                 "use more nodes, or fewer --rows or --nonzeros");
}

SeededRandom row_random(const DataRecipe& recipe, DataSplit purpose, uint64_t row) {
  return {mix(recipe.seed, purpose == DataSplit::train ? training_rows : test_rows), row};
}

uint64_t share_for(DataSplit purpose, uint64_t count) {
  return purpose == DataSplit::train ? count : (count + training_per_test - 1) / training_per_test;
}

}  // namespace

Samples make_samples(const DataRecipe& recipe, DataSplit purpose) {
  require_room(recipe, bytes_per_nonzero);
  Samples samples{share_for(purpose, recipe.rows)};
  const uint64_t ranks = rank_count();
  const uint64_t truth_seed = mix(recipe.seed, column_truth);
  for (uint64_t row = my_rank(); row < samples.total; row += ranks) {
    SeededRandom random = row_random(recipe, purpose, row);
    double score = 0;
    for (uint64_t entry = 0; entry < recipe.nonzeros; ++entry) {
      samples.features.push_back(draw_column(recipe, entry, random));
      samples.values.push_back(0.5 + random.uniform());
      SeededRandom truth(truth_seed, samples.features.back());
      score += samples.values.back() * spread(truth);
    }
    score *= score_deviation / std::sqrt(static_cast<double>(recipe.nonzeros));
    samples.labels.push_back(random.uniform() * (1 + std::exp(-score)) < 1 ? 1 : -1);
    samples.starts.push_back(samples.features.size());
  }
  return samples;
}

std::vector<Rating> make_ratings(const DataRecipe& recipe, DataSplit purpose) {
  require_room(recipe, bytes_per_rating);
  std::vector<Rating> ratings;
  const uint64_t ranks = rank_count();
  const uint64_t user_seed = mix(recipe.seed, row_truth);
  const uint64_t item_seed = mix(recipe.seed, column_truth);
  for (uint64_t user = my_rank(); user < recipe.rows; user += ranks) {
    SeededRandom random = row_random(recipe, purpose, user);
    for (uint64_t entry = 0; entry < share_for(purpose, recipe.nonzeros); ++entry) {
      const uint64_t stripe = purpose == DataSplit::train ? entry : random.below(recipe.nonzeros);
      const uint64_t item = draw_column(recipe, stripe, random);
      SeededRandom user_truth(user_seed, user);
      SeededRandom item_truth(item_seed, item);
      double signal = 0;
      for (int factor = 0; factor < planted_factors; ++factor)
        signal += spread(user_truth) * spread(item_truth);
      const double value = mean_rating + signal / std::sqrt(planted_factors) + rating_noise * spread(random);
      ratings.push_back({user * recipe.nonzeros + entry, user + 1, item, value});
    }
  }
  return ratings;
}

}  // namespace perfcast::workloads::paramserver
