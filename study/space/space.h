// The configurations that a study may run. A large space is sampled and never listed.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/run.h"
#include "study/space/point.h"

namespace perfcast::study {

// A grid is listed if its rules leave up to this many points, and these are quickly found.
inline constexpr size_t largest_listed_grid = 200'000;

class Space {
 public:
  // The combinations that the rules allow.
  explicit Space(std::vector<Parameter> parameters, std::vector<Rule> rules = {});
  // Exactly these configurations. A parameter that a row lacks has the word "".
  Space(const std::vector<std::string>& names, const std::vector<base::Params>& rows);

  const std::vector<Parameter>& parameters() const { return parameters_; }
  // The parameters whose values divide the space into branches, the topmost first. See find_switches().
  const std::vector<size_t>& switches() const { return switches_; }
  // Never a point in which an absent parameter has another value than its resting one.
  bool allows(const Point& point) const;
  void respell(size_t parameter, const std::string& spelling, const std::string& stand_in) {
    parameters_[parameter].respell(spelling, stand_in);
  }

  // Whether points() is the whole space, in order. It is empty otherwise.
  bool is_listed() const { return is_listed_; }
  const std::vector<Point>& points() const { return points_; }
  // Of the grid before its constraints, where the space is not listed.
  double size() const;

  // Up to that many different points at random, none of which is `taken`. Fewer means that the space has no
  // more or, if it is not listed, that a long search found no more. Each branch has its share.
  std::vector<Point> sample(size_t count, Random& random,
                            const std::function<bool(const Point&)>& taken = {}) const;
  // Allowed points that differ in one parameter: all of them for a short list of values, and a random few,
  // mostly near, for a long one. What a switch's new value rules out is changed with it.
  std::vector<Point> neighbours(const Point& point, Random& random) const;

  // Without the absent parameters.
  base::Params params_of(const Point& point) const;
  // Nothing if a parameter is missing, unknown or cannot be read. The point need not be allowed. An absent
  // parameter is not needed, and its value is passed over.
  std::optional<Point> point_of(const base::Params& params) const;

 private:
  std::vector<Point> sample_listed(size_t count, Random& random,
                                   const std::function<bool(const Point&)>& taken) const;

  std::vector<Parameter> parameters_;
  std::vector<Rule> rules_;
  std::vector<size_t> switches_;
  std::vector<Point> points_;
  std::vector<double> shares_;  // of the points; empty where all are equal
  bool is_listed_ = false;
};

}  // namespace perfcast::study
