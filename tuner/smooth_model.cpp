#include "tuner/smooth_model.h"

#include <algorithm>
#include <numeric>

namespace perfcast::tuner {
namespace {

// The cost grows with the cube of the rows; at this many a fit takes about a millisecond.
constexpr size_t most_rows = 300;
// The kernel is learnt again when the rows have grown by this factor, from where it was.
constexpr double growth_between_lessons = 1.15;
constexpr int first_steps = 12;
constexpr int later_steps = 4;

void thin_out(std::vector<models::Row>& rows, std::vector<double>& targets) {
  std::vector<size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) { return targets[i]; });
  constexpr size_t half = most_rows / 2;
  std::vector<models::Row> kept_rows;
  std::vector<double> kept_targets;
  for (size_t place = 0; place < most_rows; ++place) {
    const size_t i = order[place < half ? place : half + (place - half) * (order.size() - half) / half];
    kept_rows.push_back(std::move(rows[i]));
    kept_targets.push_back(targets[i]);
  }
  rows = std::move(kept_rows);
  targets = std::move(kept_targets);
}

}  // namespace

void SmoothModel::fit(std::vector<models::Row> rows, std::vector<double> targets,
                      const std::vector<models::Row>& running) {
  const size_t count = rows.size();
  if (count > most_rows) thin_out(rows, targets);
  if (static_cast<double>(count) >= growth_between_lessons * static_cast<double>(learnt_from_)) {
    kernel_ = learn_kernel(rows, targets, expected_, kernel_, learnt_from_ == 0 ? first_steps : later_steps);
    learnt_from_ = count;
  }
  rows.insert(rows.end(), running.begin(), running.end());
  process_.emplace(std::move(rows), targets, kernel_);
}

}  // namespace perfcast::tuner
