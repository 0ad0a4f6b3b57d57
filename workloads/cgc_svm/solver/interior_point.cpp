#include "workloads/cgc_svm/solver/interior_point.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

#include "workloads/cgc_svm/solver/newton_system.h"

namespace perfcast::workloads::svm {
namespace {

constexpr double share_of_the_way = 0.99;  // to the boundary
// A centrality corrector aims at a step this much longer, keeps each product within this factor of the
// target, and is kept if the step grows by a hundredth.
constexpr double longer_step = 0.3;
constexpr double centrality_band = 10;
constexpr double least_gain = 1.01;
// The true gap costs two passes, so it is computed once the estimate is near the tolerance, or near rounding.
constexpr double near_tolerance = 4;
constexpr double near_rounding = 1e-8;
constexpr int most_idle_iterations = 5;

// A point, or a direction from one. Each row has a, its multipliers xi (a >= 0) and la (a <= C), and its
// margin Hu.
struct Iterate {
  Iterate(size_t rows, int columns) : a(rows), xi(rows), la(rows), margin(rows), u(columns) {}

  std::vector<double> a, xi, la, margin, u;
};

// What a direction must add to the products a xi and (C - a) la of a row.
struct ProductChange {
  double low;
  double high;
};

double half_square_of_w(const std::vector<double>& u) {
  return std::inner_product(u.begin() + 1, u.end(), u.begin() + 1, 0.0) / 2;
}

// A corrector saves about a tenth of the iterations for two more passes over the factor. That pays only where
// the SYRK costs some twenty passes, which it does not on a GPU.
int paying_correctors(const LowRankFactor& factor, const Hardware& hardware) {
  return hardware.gpus.empty() ? std::min(3, factor.columns() / 256) : 0;
}

class InteriorPoint {
 public:
  InteriorPoint(LowRankFactor& factor, const SolverSettings& settings, Hardware& hardware)
      : factor_(factor),
        hardware_(hardware),
        system_(factor.columns(), hardware),
        rows_(factor.rows()),
        cost_(settings.cost),
        correctors_(settings.correctors >= 0 ? settings.correctors : paying_correctors(factor, hardware)),
        at_(rows_, factor.columns()),
        direction_(at_),
        trial_(at_),
        room_(rows_, cost_ / 2),
        d_(rows_) {
    std::ranges::fill(at_.a, cost_ / 2);
    std::ranges::fill(at_.xi, 1.0);
    std::ranges::fill(at_.la, 2.0);  // la - xi = 1 - Hu holds from the start
    all_rows_ = hardware.sum_over<1>(rows_, [](size_t, auto& sums) { ++sums[0]; })[0];
    best_.weights = at_.u;
    best_primal_ = cost_ * all_rows_;
  }

  const DualSolution& best() const { return best_; }

  // The sum of the products over the primal objective. It bounds the gap once the point is feasible.
  double estimated_gap() {
    const auto [products, losses] = hardware_.sum_over<2>(rows_, [&](size_t i, auto& sums) {
      sums[0] += at_.a[i] * at_.xi[i] + room_[i] * at_.la[i];
      sums[1] += std::max(0.0, 1 - at_.margin[i]);
    });
    mean_product_ = products / (2 * all_rows_);
    return products / (half_square_of_w(at_.u) + cost_ * losses);
  }

  // Computes both objectives afresh, and keeps each if it is the best so far. Whether the gap fell.
  bool certify() {
    std::ranges::copy(at_.a, factor_.values());
    const std::vector<double> image = factor_.multiply_transposed();
    factor_.multiply(at_.u);
    const auto [total, losses] = hardware_.sum_over<2>(rows_, [&](size_t i, auto& sums) {
      at_.margin[i] = factor_.values()[i];
      sums[0] += at_.a[i];
      sums[1] += std::max(1 - at_.margin[i], 0.0);
    });
    const double primal = half_square_of_w(at_.u) + cost_ * losses;
    if (primal < best_primal_) {
      best_primal_ = primal;
      best_.weights = at_.u;
    }
    // y'a is not quite 0, and the dual is charged for that at the bias's price, or at a margin's.
    const double charge = std::abs(image[0]) * std::max(1.0, std::abs(at_.u[0]));
    best_.dual_objective = std::min(best_.dual_objective, half_square_of_w(image) - total + charge);
    const double before = best_.duality_gap;
    best_.duality_gap = std::abs(best_primal_ + best_.dual_objective) / best_primal_;
    return best_.duality_gap < before;
  }

  // Follows estimated_gap(). False if rounding leaves no step to take.
  bool iterate() {
    double step = predict();
    if (step == 0) return false;
    const double target = mean_product_ * std::pow(mean_product_after(step) / mean_product_, 3);
    step = correct([&](size_t i) {
      return ProductChange{target - at_.a[i] * at_.xi[i] - direction_.a[i] * direction_.xi[i],
                           target - room_[i] * at_.la[i] + direction_.a[i] * direction_.la[i]};
    });
    if (step == 0) return false;
    std::swap(direction_, trial_);
    for (int tried = 0; tried < correctors_ && step * least_gain < 1; ++tried) {
      const double longer = recentre(std::min(1.0, step + longer_step), target);
      if (longer < step * least_gain) break;
      step = longer;
      std::swap(direction_, trial_);
    }
    advance(share_of_the_way * step);
    ++best_.iterations;
    return true;
  }

 private:
  // Starts a direction: it holds the changes of the products in xi and la, and the eliminated right side in
  // a. Gives the row's part of the right side of the Newton system.
  double set_right_side(size_t i, ProductChange change, Iterate& to) const {
    to.xi[i] = change.low;
    to.la[i] = change.high;
    to.a[i] = 1 - at_.margin[i] + at_.xi[i] - at_.la[i] + change.low / at_.a[i] - change.high / room_[i];
    return d_[i] * to.a[i] + at_.a[i];
  }

  // Completes the direction, and gives the longest step along it, up to 1; or 0 if it is not finite.
  double complete(std::vector<double> right_side, Iterate& to) {
    for (size_t j = 1; j < right_side.size(); ++j) right_side[j] -= at_.u[j];
    to.u = system_.solve(std::move(right_side));
    if (!std::isfinite(half_square_of_w(to.u) + to.u[0])) return 0;
    factor_.multiply(to.u);
    std::vector<double> by_thread(hardware_.pipeline.threads);
    hardware_.share_out(rows_, [&](size_t first, size_t end, int thread) {
      double steepest = 1;
      for (size_t i = first; i < end; ++i) {
        to.margin[i] = factor_.values()[i];
        const double da = to.a[i] = d_[i] * (to.a[i] - to.margin[i]);
        const double over_a = 1 / at_.a[i];
        const double over_room = 1 / room_[i];
        to.xi[i] = (to.xi[i] - at_.xi[i] * da) * over_a;
        to.la[i] = (to.la[i] + at_.la[i] * da) * over_room;
        steepest =
            std::max({steepest, -da * over_a, da * over_room, -to.xi[i] / at_.xi[i], -to.la[i] / at_.la[i]});
      }
      by_thread[thread] = steepest;
    });
    double steepest = std::ranges::max(by_thread);
    hardware_.ranks.max({&steepest, 1});
    return 1 / steepest;
  }

  // Factors the system, and puts the direction that aims all products at 0 into direction_.
  double predict() {
    hardware_.for_each(rows_, [&](size_t i) {
      d_[i] = 1 / (at_.xi[i] / at_.a[i] + at_.la[i] / room_[i]);
      factor_.scales()[i] = std::sqrt(d_[i]);
      const ProductChange change{-at_.a[i] * at_.xi[i], -room_[i] * at_.la[i]};
      factor_.values()[i] = set_right_side(i, change, direction_) / factor_.scales()[i];
    });
    const auto start = std::chrono::steady_clock::now();
    const std::vector<double> packed = factor_.syrk();
    best_.syrk_seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return complete(system_.factor(packed), direction_);
  }

  // Puts another direction into trial_, from the same factorisation.
  template <typename Change>
  double correct(const Change& change_of) {
    hardware_.for_each(rows_,
                       [&](size_t i) { factor_.values()[i] = set_right_side(i, change_of(i), trial_); });
    return complete(factor_.multiply_transposed(), trial_);
  }

  // Pulls the products that a step of `aim` would leave far from the target back towards it.
  double recentre(double aim, double target) {
    const auto pull = [&](double product) {
      const double most = target * centrality_band;
      return std::max(-most, std::clamp(product, target / centrality_band, most) - product);
    };
    return correct([&](size_t i) {
      const double da = direction_.a[i];
      const double dxi = direction_.xi[i];
      const double dla = direction_.la[i];
      return ProductChange{
          at_.a[i] * dxi + at_.xi[i] * da + pull((at_.a[i] + aim * da) * (at_.xi[i] + aim * dxi)),
          room_[i] * dla - at_.la[i] * da + pull((room_[i] - aim * da) * (at_.la[i] + aim * dla))};
    });
  }

  double mean_product_after(double step) {
    const auto [products] = hardware_.sum_over<1>(rows_, [&](size_t i, auto& sums) {
      const double da = step * direction_.a[i];
      sums[0] += (at_.a[i] + da) * (at_.xi[i] + step * direction_.xi[i]) +
                 (room_[i] - da) * (at_.la[i] + step * direction_.la[i]);
    });
    return std::max(0.0, products) / (2 * all_rows_);
  }

  void advance(double step) {
    hardware_.for_each(rows_, [&](size_t i) {
      at_.a[i] += step * direction_.a[i];
      room_[i] -= step * direction_.a[i];
      at_.xi[i] += step * direction_.xi[i];
      at_.la[i] += step * direction_.la[i];
      at_.margin[i] += step * direction_.margin[i];
    });
    for (size_t j = 0; j < at_.u.size(); ++j) at_.u[j] += step * direction_.u[j];
  }

  LowRankFactor& factor_;
  Hardware& hardware_;
  NewtonSystem system_;
  size_t rows_;
  double cost_;
  int correctors_;
  Iterate at_, direction_, trial_;
  std::vector<double> room_;  // C - a, kept apart so that it stays accurate near 0
  std::vector<double> d_;
  double all_rows_ = 0;
  double mean_product_ = 0;
  DualSolution best_;
  double best_primal_ = 0;
};

}  // namespace

DualSolution solve_svm(LowRankFactor& factor, const SolverSettings& settings, Hardware& hardware) {
  InteriorPoint method(factor, settings, hardware);
  const double near = std::max(near_tolerance * settings.tolerance, near_rounding);
  for (int idle = 0; method.best().iterations < settings.max_iterations;) {
    if (method.estimated_gap() < near) {
      idle = method.certify() ? 0 : idle + 1;
      if (method.best().duality_gap <= settings.tolerance || idle == most_idle_iterations)
        return method.best();
    }
    if (!method.iterate()) break;
  }
  method.certify();
  return method.best();
}

}  // namespace perfcast::workloads::svm
