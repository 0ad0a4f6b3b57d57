// The readings' Cholesky factor L grows a row at a time, and with it `shares`, which is L^-1 times the
// covariance of the readings with the sites. All that is asked for follows from those two.
#include "models/gp/kriging.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "models/trend/solver.h"

namespace perfcast::models {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using KrigingAxis = Covariance::Axis;

// The priors of the settings' logarithms. They suit log seconds, and are firm enough that a few early
// readings cannot rule an axis out for good.
constexpr double prior_surface = -1.5;
constexpr double typical_log_noise = -5;
constexpr double prior_effect = -2;  // of a word, and at least of a number
constexpr double usual_exponent = 0.4;
constexpr double prior_stretch = -2;
constexpr double prior_jump = -4;
constexpr double setting_variance = 1;

constexpr double level_variance = 100;         // of the mean value, which nothing is known of
constexpr double least_diagonal_noise = 1e-5;  // keeps the factor's diagonal well above rounding
// Tuning costs the cube of this, and more readings hardly change the settings.
constexpr size_t most_tuning_readings = 160;
// Each tuning goes on from the last, so a few steps are enough.
constexpr int ascent_steps = 6;
constexpr double first_ascent_step = 0.4;

enum Setting : Index { surface, noise_setting, first_axis };
enum AxisSetting : Index { slope_setting, stretch, jump, axis_settings };

Index setting_of(Index axis, AxisSetting setting) { return first_axis + axis * axis_settings + setting; }

std::vector<double> prior_logarithms(const std::vector<KrigingAxis>& axes) {
  std::vector<double> logarithms{prior_surface, typical_log_noise};
  for (const KrigingAxis& axis : axes) {
    const double of_power = axis.is_word ? prior_effect : 2 * std::log(usual_exponent * axis.reach);
    logarithms.insert(logarithms.end(), {std::max(prior_effect, of_power), prior_stretch, prior_jump});
  }
  return logarithms;
}

ArrayXd array_of(const std::vector<double>& values) {
  return ArrayXd::Map(values.data(), std::ssize(values));
}

// Places are the rows of a matrix, and are compared with one other place at a time.
using Places = Eigen::Ref<const MatrixXd>;

struct KrigingKernel {
  std::vector<KrigingAxis> axes;
  ArrayXd settings;

  explicit KrigingKernel(const Covariance& covariance)
      : axes(covariance.axes()), settings(array_of(covariance.logarithms()).exp()) {}

  double noise_variance() const { return settings[noise_setting] + least_diagonal_noise; }

  // A word has no slope and no distance, but an effect of its own.
  template <typename Use>
  void compare(const Places& places, const VectorXd& place, Index axis, const Use& use) const {
    const double* coordinates = places.col(axis).data();
    const double own = place[axis];
    const double word = axes[axis].is_word ? 1 : 0;
#pragma omp simd
    for (Index row = 0; row < places.rows(); ++row) {
      const double gap = coordinates[row] - own;
      const double differs = gap == 0 ? 0 : 1;
      use(row, word * (1 - differs) + (1 - word) * coordinates[row] * own,
          word * differs + (1 - word) * gap * gap, differs);
    }
  }

  struct Column {
    ArrayXd values;
    ArrayXd curved;  // the surface's part of the values
    ArrayXd decay;   // how fast that falls with the squared distance
  };

  Column column(const Places& places, const VectorXd& place) const {
    ArrayXd plane = ArrayXd::Constant(places.rows(), level_variance);
    ArrayXd squares = ArrayXd::Zero(places.rows());
    for (Index axis = 0; axis < places.cols(); ++axis) {
      const Eigen::Array3d own = settings.segment<axis_settings>(setting_of(axis, slope_setting));
      compare(places, place, axis, [&](Index row, double product, double square, double differs) {
        plane[row] += own[slope_setting] * product;
        squares[row] += own[stretch] * square + own[jump] * differs;
      });
    }
    const ArrayXd distances = (3 * squares).sqrt();
    const ArrayXd falling = settings[surface] * (-distances).exp();
    return {plane + (1 + distances) * falling, (1 + distances) * falling, 1.5 * falling};
  }

  ArrayXd variances(const Places& places) const {
    ArrayXd sums = ArrayXd::Constant(places.rows(), level_variance + settings[surface] + noise_variance());
    for (Index axis = 0; axis < places.cols(); ++axis) {
      const double variance = settings[setting_of(axis, slope_setting)];
      if (axes[axis].is_word) {
        sums += variance;
      } else {
        sums += variance * places.col(axis).array().square();
      }
    }
    return sums;
  }
};

// Of -2 log likelihood, in the settings' logarithms.
ArrayXd gradient_of(const KrigingKernel& kernel, const MatrixXd& places, const VectorXd& values) {
  const Index count = places.rows();
  std::vector<KrigingKernel::Column> columns;
  MatrixXd matrix = MatrixXd::Zero(count, count);
  for (Index row = 0; row < count; ++row) {
    columns.push_back(kernel.column(places.bottomRows(count - row), places.row(row)));
    matrix.col(row).tail(count - row) = columns.back().values;
    matrix(row, row) += kernel.noise_variance();
  }
  MatrixXd pulls = matrix.llt().solve(MatrixXd::Identity(count, count));
  const VectorXd weights = pulls * values;
  pulls.noalias() -= weights * weights.transpose();

  ArrayXd gradient = ArrayXd::Zero(kernel.settings.size());
  gradient[noise_setting] = pulls.trace();
  for (Index row = 0; row < count; ++row) {
    ArrayXd pull = 2 * pulls.col(row).tail(count - row);  // for the upper triangle too
    pull[0] /= 2;
    gradient[surface] += (pull * columns[row].curved).sum() / kernel.settings[surface];
    const ArrayXd decay = pull * columns[row].decay;
    const VectorXd place = places.row(row);
    Eigen::ArrayX3d terms(pull.size(), Index{axis_settings});
    for (Index axis = 0; axis < places.cols(); ++axis) {
      kernel.compare(places.bottomRows(count - row), place, axis,
                     [&](Index other, double product, double square, double differs) {
                       terms(other, slope_setting) = pull[other] * product;
                       terms(other, stretch) = -decay[other] * square;
                       terms(other, jump) = -decay[other] * differs;
                     });
      gradient.segment<axis_settings>(setting_of(axis, slope_setting)) += terms.colwise().sum();
    }
  }
  return gradient * kernel.settings;
}

MatrixXd matrix_of(const std::vector<Coordinates>& places, size_t axes) {
  MatrixXd matrix(places.size(), axes);
  for (Index row = 0; row < matrix.rows(); ++row) matrix.row(row) = array_of(places[row]);
  return matrix;
}

}  // namespace

Covariance::Covariance(std::vector<KrigingAxis> axes)
    : axes_(std::move(axes)), logarithms_(prior_logarithms(axes_)) {}

void Covariance::tune(const std::vector<SiteReading>& readings) {
  const size_t stride = readings.size() / most_tuning_readings + 1;
  std::vector<Coordinates> places;
  std::vector<double> values;
  for (size_t index = 0; index < readings.size(); index += stride) {
    if (!readings[index].value) continue;
    places.push_back(readings[index].place);
    values.push_back(*readings[index].value);
  }
  if (values.size() < 2) return;
  const MatrixXd matrix = matrix_of(places, axes_.size());
  const VectorXd centred = array_of(values) - array_of(values).mean();
  const ArrayXd prior = array_of(prior_logarithms(axes_));
  auto logarithms = ArrayXd::Map(logarithms_.data(), prior.size());
  // Each setting walks downhill, and halves its step when it has passed the bottom.
  ArrayXd moves = ArrayXd::Zero(prior.size());
  ArrayXd lengths = ArrayXd::Constant(prior.size(), first_ascent_step);
  for (int step = 0; step < ascent_steps; ++step) {
    const ArrayXd uphill =
        gradient_of(KrigingKernel(*this), matrix, centred) + 2 * (logarithms - prior) / setting_variance;
    lengths = (uphill * moves > 0).select(lengths / 2, lengths);
    moves = -uphill.sign() * lengths;
    logarithms += moves;
  }
}

struct Kriging::State {
  KrigingKernel kernel;
  MatrixXd sites;
  ArrayXd variances;
  std::vector<SiteReading> readings;
  // These three have room for more readings than there are.
  MatrixXd places;
  MatrixXd factor;  // L, transposed
  MatrixXd shares;  // a column for each reading
  std::vector<size_t> targets;
  std::vector<size_t> candidates;
  MatrixXd links;  // the covariance of each target with each candidate, given the readings

  void reserve(Index room) {
    places.conservativeResize(room, sites.cols());
    factor.conservativeResize(room, room);
    shares.conservativeResize(sites.rows(), room);
  }
};

Kriging::Kriging(const Covariance& covariance, const std::vector<Coordinates>& sites,
                 const std::vector<SiteReading>& readings)
    : state_(std::make_unique<State>(KrigingKernel(covariance), matrix_of(sites, covariance.axes().size()))) {
  state_->variances = state_->kernel.variances(state_->sites);
  state_->reserve(std::ssize(readings));
  for (const SiteReading& reading : readings) add(reading);
}

Kriging::~Kriging() = default;

void Kriging::add(const SiteReading& reading) {
  State& state = *state_;
  const Index count = std::ssize(state.readings);
  if (count == state.places.rows()) state.reserve(count + count / 4 + 8);
  const VectorXd place = array_of(reading.place);
  state.readings.push_back(reading);
  state.places.row(count) = place;

  VectorXd row = state.kernel.column(state.places.topRows(count + 1), place).values;
  for (Index earlier = 0; earlier < count; ++earlier) {
    row[earlier] -= state.factor.col(earlier).head(earlier).dot(row.head(earlier));
    row[earlier] /= state.factor(earlier, earlier);
  }
  row[count] =
      std::sqrt(std::max(0.0, row[count] - row.head(count).squaredNorm()) + state.kernel.noise_variance());
  state.factor.col(count).head(count + 1) = row;

  VectorXd share = state.kernel.column(state.sites, place).values;
  share.noalias() -= state.shares.leftCols(count) * row.head(count);
  share /= row[count];
  state.shares.col(count) = share;
  state.variances = (state.variances - share.array().square()).max(state.kernel.noise_variance());
  const VectorXd of_targets = share(state.targets);
  for (Index candidate = 0; candidate < state.links.cols(); ++candidate)
    state.links.col(candidate) -= share[static_cast<Index>(state.candidates[candidate])] * of_targets;
}

void Kriging::settle(size_t number, double value, bool lower_bound) {
  state_->readings[number].value = value;
  state_->readings[number].lower_bound = lower_bound;
}

std::vector<double> Kriging::means() const {
  const State& state = *state_;
  const auto first =
      std::ranges::find_if(state.readings, [](const SiteReading& one) { return one.value.has_value(); });
  const double level = first == state.readings.end() ? 0 : *first->value;
  // How far each reading lies from what the earlier ones foretold, in standard deviations.
  VectorXd surprises = VectorXd::Zero(std::ssize(state.readings));
  for (Index number = 0; number < surprises.size(); ++number) {
    const SiteReading& reading = state.readings[number];
    if (!reading.value) continue;
    const double foretold = level + state.factor.col(number).head(number).dot(surprises.head(number));
    const double surprise = (*reading.value - foretold) / state.factor(number, number);
    surprises[number] = reading.lower_bound ? mean_above(surprise) : surprise;
  }
  const ArrayXd means = level + (state.shares.leftCols(surprises.size()) * surprises).array();
  return {means.begin(), means.end()};
}

std::vector<double> Kriging::variances() const {
  return {state_->variances.begin(), state_->variances.end()};
}

void Kriging::focus(const std::vector<size_t>& targets, const std::vector<size_t>& candidates) {
  State& state = *state_;
  state.targets = targets;
  state.candidates = candidates;
  const auto known = Eigen::seqN(0, std::ssize(state.readings));
  const MatrixXd target_places = state.sites(targets, Eigen::indexing::all);
  const MatrixXd target_shares = state.shares(targets, known);
  const MatrixXd candidate_shares = state.shares(candidates, known);
  state.links.noalias() = -target_shares * candidate_shares.transpose();
  for (Index candidate = 0; candidate < state.links.cols(); ++candidate) {
    state.links.col(candidate).array() +=
        state.kernel.column(target_places, state.sites.row(static_cast<Index>(candidates[candidate]))).values;
  }
}

// A reading lowers a target's variance by their covariance squared over its own variance, and so the target's
// deviation by that over twice the deviation.
std::vector<double> Kriging::gains() const {
  const State& state = *state_;
  const ArrayXd weights = state.variances(state.targets).rsqrt() / 2;
  std::vector<double> gains(state.candidates.size());
  for (Index candidate = 0; candidate < state.links.cols(); ++candidate) {
    gains[candidate] = (state.links.col(candidate).array().square() * weights).sum() /
                       state.variances[static_cast<Index>(state.candidates[candidate])];
  }
  return gains;
}

}  // namespace perfcast::models
