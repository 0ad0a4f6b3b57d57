// Made-up programs with a known law of run time, and scores of a model on them.
#pragma once

#include <random>
#include <vector>

#include "models/regression/regression.h"

namespace perfcast::tests {

// Takes 0.3 s to start and c * n^3 * steps / ranks to run, times a log-normal noise.
class Stencil {
 public:
  struct Options {
    double noise = 0.1;
    double size_exponent = 3;
    // As a probe sees it: the start is measured, and there are further features, mostly useless.
    bool probed = false;
    size_t junk = 0;
    double pace_noise = 0.1;
  };

  Stencil(uint64_t seed, const Options& options) : random_(seed), options_(options) {}

  // Runs whose noiseless time lies between the two.
  std::vector<models::Example> runs(size_t count, double shortest = 0.4, double longest = 2);
  models::FitOptions fit_options() const;

 private:
  double uniform(double low, double high);
  double noise(double deviation);
  void add_features(models::Example& example, double n, double steps, double pace);

  std::mt19937_64 random_;
  Options options_;
};

struct Score {
  double runs = 0;
  double errors = 0;
  double inside = 0;
  double within_limit = 0;

  void add(const models::Regression& model, const std::vector<models::Example>& unseen);
  double error() const { return errors / runs; }
  double coverage() const { return inside / runs; }  // of 90% intervals
};

}  // namespace perfcast::tests
