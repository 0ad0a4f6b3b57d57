// A configuration as the surrogates see it: a row of numbers, and what each column is expected to do.
#pragma once

#include "models/data/sample.h"
#include "models/gp/kernel.h"
#include "study/space/space.h"
#include "tuner/prior.h"

namespace perfcast::tuner {

class Features {
 public:
  // The prior may be null. Both must outlive it.
  Features(const study::Space& space, const Prior* prior);

  // With a prior, its score is the last column.
  std::vector<models::FeatureRow> rows_of(const std::vector<study::Point>& points) const;
  const std::vector<models::KernelAxis>& expected_axes() const { return axes_; }
  // How many of its sizes are no power of two. A size is a parameter with some such values and some others,
  // which does not just count up by ones.
  size_t odd_sizes(const study::Point& point) const;

 private:
  struct Column {
    size_t parameter = 0;
    bool is_position = true;  // else whether the value is a power of two
  };

  const study::Space& space_;
  const Prior* prior_;
  std::vector<size_t> sizes_;
  std::vector<Column> columns_;
  std::vector<models::KernelAxis> axes_;
};

}  // namespace perfcast::tuner
