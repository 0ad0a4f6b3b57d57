// A quick Gaussian process of one quantity of a trial, which follows a history as it grows. It stands in for
// the real model, and has the same kind of kernel as its surface.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "active_learning/embedding.h"
#include "models/gp/hyperparameters.h"
#include "models/gp/kriging.h"
#include "study/history.h"

namespace perfcast::active_learning {

class Emulator {
 public:
  // Gives all of a trial's observation but its point.
  using Reader = std::function<models::GpObservation(const study::Trial&)>;

  Emulator(const Embedding& embedding, Reader reader);

  // Fits the kernel anew, and moves to other sites.
  void refit(const study::History& history, const std::vector<models::FeatureRow>& sites);
  // Takes in the trials that have begun or ended since.
  void follow(const study::History& history);

  bool is_fitted() const { return kriging_.has_value(); }
  models::Kriging& kriging() { return *kriging_; }
  const models::Kriging& kriging() const { return *kriging_; }

 private:
  void fit_kernel(const std::vector<models::GpObservation>& observations);
  size_t number_of(const study::Point& point);

  const Embedding& embedding_;
  Reader reader_;
  models::KernelPrior prior_;
  models::MaternKernel kernel_;
  std::optional<models::Kriging> kriging_;
  size_t trials_seen_ = 0;
  std::map<study::Point, size_t> numbers_;  // of the observations added since the last fit
};

}  // namespace perfcast::active_learning
