#include "models/gp/kriging.h"

#include <algorithm>

#include "models/gp/gaussian_process.h"

namespace perfcast::models {

using Eigen::Index;
using Eigen::MatrixXd;

struct Kriging::State {
  GaussianProcess<double> process;
  double noise;
  MatrixXd sites;
  MatrixXd whitened;  // a row for each site, and a column for each observation
  Eigen::ArrayXd variances;
  std::vector<size_t> targets;
  std::vector<size_t> candidates;
  MatrixXd links;  // the posterior covariance of each target with each candidate
};

Kriging::Kriging(const MaternKernel& kernel, const std::vector<FeatureRow>& sites,
                 std::vector<GpObservation> observations)
    : state_(std::make_unique<State>(State{{kernel, std::move(observations)}, kernel.noise_variance()})) {
  State& state = *state_;
  state.sites = state.process.covariance().points_of(sites);
  state.whitened = state.process.whitened(state.sites).transpose();
  state.variances =
      state.process.covariance().variances(state.sites) - state.whitened.rowwise().squaredNorm();
  state.variances = state.variances.max(0) + state.noise;
}

Kriging::~Kriging() = default;

size_t Kriging::add(const GpObservation& observation) {
  State& state = *state_;
  const Index count = state.whitened.cols();
  state.process.add(observation);
  const Covariance<double> covariance = state.process.covariance();
  const Eigen::VectorXd row = state.process.factor().row(count);
  const Eigen::VectorXd column =
      (covariance.between(state.sites, covariance.points_of(std::vector{observation})) -
       state.whitened * row.head(count)) /
      row[count];
  state.whitened.conservativeResize(Eigen::NoChange, count + 1);
  state.whitened.col(count) = column;
  state.variances = (state.variances - column.array().square()).max(state.noise);
  const Eigen::VectorXd of_targets = column(state.targets);
  for (Index candidate = 0; candidate < state.links.cols(); ++candidate)
    state.links.col(candidate) -= column[static_cast<Index>(state.candidates[candidate])] * of_targets;
  return count;
}

void Kriging::settle(size_t number, double value, bool lower_bound) {
  state_->process.settle(number, value, lower_bound);
}

std::vector<double> Kriging::means() const {
  const std::vector<GpObservation>& observations = state_->process.observations();
  const auto first =
      std::ranges::find_if(observations, [](const GpObservation& one) { return one.value.has_value(); });
  const double level = first == observations.end() ? 0 : *first->value;
  const Eigen::ArrayXd means = level + (state_->whitened * state_->process.innovations(level)).array();
  return {means.begin(), means.end()};
}

std::vector<double> Kriging::variances() const {
  return {state_->variances.begin(), state_->variances.end()};
}

void Kriging::focus(const std::vector<size_t>& targets, const std::vector<size_t>& candidates) {
  State& state = *state_;
  state.targets = targets;
  state.candidates = candidates;
  const auto rows = [](const MatrixXd& matrix, const std::vector<size_t>& sites) -> MatrixXd {
    return matrix(sites, Eigen::indexing::all);
  };
  state.links = state.process.covariance().between(rows(state.sites, targets), rows(state.sites, candidates));
  state.links.noalias() -= rows(state.whitened, targets) * rows(state.whitened, candidates).transpose();
}

// An observation lowers a target's variance by their covariance squared over its own variance, and so the
// target's deviation by that over twice the deviation.
std::vector<double> Kriging::gains() const {
  const State& state = *state_;
  const Eigen::ArrayXd weights = state.variances(state.targets).rsqrt() / 2;
  std::vector<double> gains(state.candidates.size());
  for (Index candidate = 0; candidate < state.links.cols(); ++candidate) {
    gains[candidate] = (state.links.col(candidate).array().square() * weights).sum() /
                       state.variances[static_cast<Index>(state.candidates[candidate])];
  }
  return gains;
}

}  // namespace perfcast::models
