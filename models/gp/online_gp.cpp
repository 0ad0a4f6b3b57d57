#include "models/gp/online_gp.h"

#include <algorithm>

#include "models/gp/gaussian_process.h"

namespace perfcast::models {
namespace {

// The cost grows with the cube of the rows; at this many a fit takes about a millisecond.
constexpr size_t most_rows = 300;
// The kernel is fitted again when the rows have grown by this factor, from where it was.
constexpr double growth_between_fits = 1.15;
constexpr Rprop first_ascent{.steps = 12, .first_stride = 0.3, .longest_stride = 0.7};
constexpr Rprop later_ascent{.steps = 4, .first_stride = 0.3, .longest_stride = 0.7};
constexpr double single_precision_jitter = 2e-3;

std::vector<GpObservation> thinned(std::vector<GpObservation> all) {
  if (all.size() <= most_rows) return all;
  std::ranges::stable_sort(all, {}, &GpObservation::value);
  constexpr size_t half = most_rows / 2;
  std::vector<GpObservation> kept(all.begin(), all.begin() + half);
  for (size_t i = 0; i < half; ++i) kept.push_back(all[half + i * (all.size() - half) / half]);
  return kept;
}

}  // namespace

OnlineGp::OnlineGp(std::vector<KernelAxis> expected)
    : prior_{.median = {.axes = std::move(expected),
                        .is_separable = true,
                        .relative_jitter = single_precision_jitter},
             .signal = 0.7,
             .noise = 1.5,
             .lengths = 1},
      kernel_(prior_.median) {}

void OnlineGp::fit(const std::vector<FeatureRow>& rows, const std::vector<double>& targets,
                   const std::vector<FeatureRow>& running, const std::vector<double>& noises) {
  std::vector<GpObservation> observations(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) observations[i] = {rows[i], targets[i]};
  for (size_t i = 0; i < noises.size(); ++i) observations[i].noise = noises[i];
  observations = thinned(std::move(observations));
  if (static_cast<double>(rows.size()) >= growth_between_fits * static_cast<double>(fitted_to_)) {
    kernel_ =
        fit_kernel<float>(observations, prior_, kernel_, fitted_to_ == 0 ? first_ascent : later_ascent).last;
    fitted_to_ = rows.size();
  }
  for (const FeatureRow& row : running) observations.push_back({row});
  process_ = std::make_shared<const GaussianProcess<float>>(kernel_, std::move(observations));
}

std::vector<Posterior> OnlineGp::predict(const std::vector<FeatureRow>& rows) const {
  return process_->predict(rows);
}

}  // namespace perfcast::models
