// A Gaussian process over a fixed set of sites, which tells what one more reading would teach about them.
// It is a planner's sketch of Regression: the same plane and Matern surface, but one that takes in a
// further reading without a new fit.
#pragma once

#include <memory>
#include <optional>
#include <vector>

namespace perfcast::models {

// A coordinate for each axis: from about -1 to 1 for a number, and any code for a word.
using Coordinates = std::vector<double>;

struct SiteReading {
  Coordinates place;
  std::optional<double> value;  // absent while it is awaited; the doubt around it falls all the same
  bool lower_bound = false;
};

// How alike the values at two places are.
class Covariance {
 public:
  struct Axis {
    bool is_word = false;
    double reach = 1;  // of a number: the powers of e from the middle of its range to an end
  };

  explicit Covariance(std::vector<Axis> axes);

  // Moves the settings towards those that best explain the readings, starting from the present ones.
  void tune(const std::vector<SiteReading>& readings);

  const std::vector<Axis>& axes() const { return axes_; }
  // Of the surface's variance and the noise's, and then of each axis's slope, stretch and jump.
  const std::vector<double>& logarithms() const { return logarithms_; }

 private:
  std::vector<Axis> axes_;
  std::vector<double> logarithms_;
};

class Kriging {
 public:
  Kriging(const Covariance& covariance, const std::vector<Coordinates>& sites,
          const std::vector<SiteReading>& readings);
  ~Kriging();

  // Readings are numbered from 0, in the order given.
  void add(const SiteReading& reading);
  void settle(size_t number, double value, bool lower_bound);

  // For each site. A variance includes the noise of a reading.
  std::vector<double> means() const;
  std::vector<double> variances() const;

  // Names the sites that matter, and those that may be read next.
  void focus(const std::vector<size_t>& targets, const std::vector<size_t>& candidates);
  // For each candidate, by how much reading it would lower the sum of the targets' standard deviations.
  std::vector<double> gains() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace perfcast::models
