// A Gaussian process that follows a growing study, and learns its kernel anew only now and then.
#pragma once

#include <optional>

#include "models/gp/gaussian_process.h"

namespace perfcast::tuner {

class SmoothModel {
 public:
  explicit SmoothModel(const models::Kernel& expected) : expected_(expected), kernel_(expected) {}

  // Takes at least one row. Of very many it keeps those with the lowest targets, and a spread of the others.
  // `running` are being measured.
  void fit(std::vector<models::Row> rows, std::vector<double> targets,
           const std::vector<models::Row>& running);
  std::vector<models::Posterior> predict(const std::vector<models::Row>& rows) const {
    return process_->predict(rows);
  }

 private:
  models::Kernel expected_;
  models::Kernel kernel_;
  size_t learnt_from_ = 0;  // rows
  std::optional<models::GaussianProcess> process_;
};

}  // namespace perfcast::tuner
