// Gauss-Newton steps on the log time's errors, which follow Student's t, under normal priors.
// The priors of families are learnt by MacKay's evidence updates.
#include "models/trend/solver.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <map>

#include "base/normal.h"

namespace perfcast::models {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// Degrees of freedom of the errors: a slow outlier counts for little, and normal errors lose only 5%.
constexpr double tail_freedom = 5;
// Reweighted least squares overstates what such errors tell by this factor. It is also about the ratio of
// normal errors' variance to the square of the scale that they are given here.
constexpr double tail_inflation = (tail_freedom + 3) / (tail_freedom + 1);
// Counts as one more error, so that exact data leaves the equations well conditioned.
constexpr double prior_noise = 0.01;
// How many observations of its own a term's family is worth when its deviation is learnt.
constexpr double family_weight = 0.5;
constexpr double least_variance = 1e-8;

// The constant is measured in units of a short run's time, which noise lets it exceed a little.
constexpr double short_run_quantile = 0.1;
constexpr double largest_constant = 1.25;
// Where half of the runs take less than this many short ones, they may be mostly start-up. Steps from a
// constant of 0 do not find that out, so a second fit starts from the other end.
constexpr double plateau_ratio = 1.5;
constexpr double plateau_constant = 0.97;
constexpr double least_first_share = 0.01;
// Steps stay where the linearisation holds.
constexpr double largest_constant_step = 0.3;
constexpr double largest_log_step = 3;
// Steps end once they move the predictions by this share of the noise.
constexpr double settled_share = 0.01;
constexpr int most_steps = 30;

double finished_quantile(const Dataset& sample, double share) {
  std::vector<double> times;
  for (const Observation& observation : sample) {
    if (!observation.lower_bound) times.push_back(observation.log_seconds);
  }
  std::ranges::sort(times);
  return times.at(static_cast<size_t>(share * static_cast<double>(times.size() - 1)));
}

std::vector<double> to_vector(const ArrayXd& values) { return {values.begin(), values.end()}; }

class Solver {
 public:
  Solver(const Dataset& sample, std::vector<Term> terms)
      : sample_(sample),
        terms_(std::move(terms)),
        size_(std::ssize(terms_)),
        log_unit_(finished_quantile(sample, short_run_quantile)),
        values_(std::ssize(sample), size_),
        means_(VectorXd::Zero(size_ + 1)),
        variances_(VectorXd::Ones(size_ + 1)),
        point_(VectorXd::Zero(size_ + 1)) {
    for (Index term = 0; term < size_; ++term) {
      means_[term] = terms_[term].mean;
      variances_[term] = terms_[term].deviation * terms_[term].deviation;
      point_[term] = terms_[term].start;
      for (Index row = 0; row < values_.rows(); ++row)
        values_(row, term) = terms_[term].value(sample[row].row);
      if (terms_[term].summand > 0) ratios_[terms_[term].summand].push_back(term);
    }
    design_ = values_;
  }

  // `constant` is in units of a short run's time.
  void start_from_least_squares(double constant) {
    const Linearised first = first_linearised(sample_);
    const ArrayXd times = ArrayXd::Map(first.targets.data(), design_.rows());
    const ArrayXd work_shares = (1 - constant * (log_unit_ - times).min(10).exp()).max(least_first_share);
    weights_ = ArrayXd::Map(first.weights.data(), design_.rows()) * work_shares.square();
    add_up();
    errors_ = times + work_shares.log() - sums_;
    // The further summands stay at their start until the first is near.
    for (const auto& [summand, terms] : ratios_) design_(Eigen::all, terms).setZero();
    shares_.setOnes(design_.rows());
    constant_slopes_.setZero(design_.rows());
    VectorXd step = newton_step();
    for (const auto& [summand, terms] : ratios_) step(terms).setZero();
    point_ += step;
    point_[size_] = constant;
    locate();
    weights_ /= work_shares.square();
    noise_ = std::hypot(prior_noise, std::sqrt((weights_ * errors_.square()).mean()));
  }

  void start_from(const TrendSolution& start) {
    std::ranges::copy(start.coefficients, point_.begin());
    point_[size_] = start.constant / std::exp(log_unit_);
    noise_ = start.noise / std::sqrt(tail_inflation);
    locate();
  }

  TrendSolution finish() {
    for (int count = 0; count < most_steps; ++count) {
      weigh();
      const ArrayXd before = log_predictions_;
      point_ += limited(newton_step());
      learn_priors();
      locate();
      const double old_noise = noise_;
      learn_noise();
      const double moved = std::sqrt((log_predictions_ - before).square().mean());
      if (std::max(moved, std::abs(noise_ - old_noise)) < settled_share * noise_) break;
    }
    weigh();
    return solution();
  }

 private:
  // As log_of_terms(), for all runs at once.
  void add_up() {
    sums_ = values_ * point_.head(size_);
    for (const auto& [summand, terms] : ratios_) {
      const ArrayXd ratios = (values_(Eigen::all, terms) * point_(terms)).array();
      sums_ += (-ratios).max(0) + (-ratios.abs()).exp().log1p();
      design_(Eigen::all, terms) =
          (1 + (-ratios).exp()).inverse().matrix().asDiagonal() * values_(Eigen::all, terms);
    }
  }

  // Predictions, errors and slopes at the current point.
  void locate() {
    add_up();
    const double log_constant = std::log(point_[size_]) + log_unit_;
    log_predictions_ = sums_.max(log_constant) + (-(sums_ - log_constant).abs()).exp().log1p();
    shares_ = (sums_ - log_predictions_).exp().max(1e-6);
    constant_slopes_ = (log_unit_ - log_predictions_).min(10).exp();
    errors_.resize(design_.rows());
    for (Index row = 0; row < errors_.size(); ++row)
      errors_[row] = sample_[row].log_seconds - log_predictions_[row];
  }

  static double outlier_weight(double z) { return (tail_freedom + 1) / (tail_freedom + z * z); }

  // A lower bound pulls as a censored error does: fully from above the prediction, not at all from far below.
  void weigh() {
    weights_.resize(errors_.size());
    for (Index row = 0; row < errors_.size(); ++row) {
      const double z = errors_[row] / noise_;
      weights_[row] = outlier_weight(z);
      if (!sample_[row].lower_bound) continue;
      const double mean = base::normal_mean_above(z);
      weights_[row] = outlier_weight(mean) * std::clamp(mean * (mean - z), 0.0, 1.0);
      errors_[row] = noise_ * (z > 5 ? mean : 1 / (mean - z));
    }
  }

  VectorXd newton_step() {
    const ArrayXd roots = weights_.sqrt() / noise_;
    MatrixXd slopes(design_.rows(), size_ + 1);
    slopes.leftCols(size_) = (roots * shares_).matrix().asDiagonal() * design_;
    slopes.col(size_) = roots * constant_slopes_;
    MatrixXd precision = variances_.cwiseInverse().asDiagonal();
    precision.selfadjointView<Eigen::Lower>().rankUpdate(slopes.transpose());
    precision.diagonal() *=
        1 + 1e-12;  // keeps columns that repeat each other positive definite after rounding
    covariance_ = precision.llt().solve(MatrixXd::Identity(size_ + 1, size_ + 1));
    const VectorXd pull = slopes.transpose() * (roots * errors_).matrix();
    return covariance_ * (pull + (means_ - point_).cwiseQuotient(variances_));
  }

  // Where the constant has to stop short, the coefficients take the best step given that.
  VectorXd limited(VectorXd step) const {
    const double allowed = std::clamp(std::clamp(step[size_], -largest_constant_step, largest_constant_step),
                                      -point_[size_], std::max(0.0, largest_constant - point_[size_]));
    step += covariance_.col(size_) * ((allowed - step[size_]) / covariance_(size_, size_));
    step[size_] = allowed;
    double longest = (design_ * step.head(size_)).cwiseAbs().maxCoeff();
    for (const auto& [summand, terms] : ratios_)
      longest = std::max(longest, (values_(Eigen::all, terms) * step(terms)).cwiseAbs().maxCoeff());
    return step * (largest_log_step / std::max(longest, largest_log_step));
  }

  void learn_priors() {
    const ArrayXd determined = (1 - covariance_.diagonal().array() / variances_.array()).max(1e-9);
    freedom_ = determined.sum();
    struct Totals {
      double squares = 0;
      double determined = 0;
    };
    std::map<size_t, Totals> families;
    for (Index term = 0; term < size_; ++term) {
      families[terms_[term].family].squares += point_[term] * point_[term];
      families[terms_[term].family].determined += determined[term];
    }
    for (Index term = 0; term < size_; ++term) {
      if (terms_[term].family == 0) continue;
      const Totals& family = families[terms_[term].family];
      const double squares = point_[term] * point_[term] + family_weight * family.squares / family.determined;
      variances_[term] = std::clamp(squares / (determined[term] + family_weight), least_variance, 1.0);
    }
  }

  void learn_noise() {
    double squares = prior_noise * prior_noise;
    double count = -freedom_;
    for (Index row = 0; row < errors_.size(); ++row) {
      if (sample_[row].lower_bound && errors_[row] < 0) continue;
      squares += outlier_weight(errors_[row] / noise_) * errors_[row] * errors_[row];
      ++count;
    }
    noise_ = std::sqrt(squares / (std::max(count, 0.0) + 1));
  }

  double deviance() const {
    double sum = 0;
    for (Index row = 0; row < errors_.size(); ++row) {
      double z = (sample_[row].log_seconds - log_predictions_[row]) / noise_;
      if (sample_[row].lower_bound) {
        z = base::normal_mean_above(z);
      } else {
        sum += 2 * std::log(noise_);
      }
      sum += (tail_freedom + 1) * std::log1p(z * z / tail_freedom);
    }
    return sum;
  }

  TrendSolution solution() {
    for (Index term = 0; term < size_; ++term) {
      terms_[term].deviation = std::sqrt(variances_[term]);
      if (terms_[term].summand > 0) terms_[term].start = point_[term];
    }
    const double unit = std::exp(log_unit_);
    // By Laplace's approximation.
    const double log_evidence =
        -(deviance() + ((point_ - means_).array().square() / variances_.array()).sum() +
          variances_.array().log().sum() - covariance_.ldlt().vectorD().array().log().sum()) /
        2;
    covariance_ *= tail_inflation;
    covariance_.row(size_) *= unit;
    covariance_.col(size_) *= unit;
    return {.terms = terms_,
            .coefficients = to_vector(point_.head(size_)),
            .constant = point_[size_] * unit,
            .noise = noise_ * std::sqrt(tail_inflation),
            .deviance = deviance(),
            .log_evidence = log_evidence,
            .freedom = freedom_,
            .covariance = {covariance_.data(), covariance_.data() + covariance_.size()},
            .linearised = {to_vector(sums_ + errors_ / shares_), to_vector(weights_ * shares_.square())}};
  }

  const Dataset& sample_;
  std::vector<Term> terms_;
  Index size_;  // of the terms; the constant follows them
  double log_unit_;
  MatrixXd values_;                              // of the terms
  MatrixXd design_;                              // the slopes of sums_ in the coefficients
  std::map<size_t, std::vector<Index>> ratios_;  // the terms of each further summand
  VectorXd means_;
  VectorXd variances_;
  VectorXd point_;
  MatrixXd covariance_;
  double noise_ = 0.1;
  double freedom_ = 0;
  // For each observation.
  ArrayXd sums_;
  ArrayXd log_predictions_;
  ArrayXd shares_;  // of the prediction that is not the constant
  ArrayXd constant_slopes_;
  ArrayXd errors_;
  ArrayXd weights_;
};

}  // namespace

Linearised first_linearised(const Dataset& sample) {
  // A bound below the typical run says little, so it waits until there is a prediction to compare it with.
  const double typical = finished_quantile(sample, 0.5);
  Linearised first;
  for (const Observation& observation : sample) {
    first.targets.push_back(observation.log_seconds);
    first.weights.push_back(observation.lower_bound && observation.log_seconds < typical ? 0 : 1);
  }
  return first;
}

TrendSolution solve(const Dataset& sample, const std::vector<Term>& terms) {
  const auto from_constant = [&](double constant) {
    Solver solver(sample, terms);
    solver.start_from_least_squares(constant);
    return solver.finish();
  };
  TrendSolution best = from_constant(0);
  if (terms.size() == 1 || finished_quantile(sample, 0.5) - finished_quantile(sample, short_run_quantile) >
                               std::log(plateau_ratio))
    return best;
  // Its exponents rest on the few longest runs, so it must fit clearly better.
  TrendSolution other = from_constant(plateau_constant);
  const double lead = 2 + std::log(sample.size());
  return other.deviance + lead < best.deviance && other.log_evidence > best.log_evidence ? other : best;
}

TrendSolution solve_from(const TrendSolution& start, const Dataset& sample, std::vector<Term> terms) {
  Solver solver(sample, std::move(terms));
  solver.start_from(start);
  return solver.finish();
}

}  // namespace perfcast::models
