// A quick model of one quantity of a trial, which follows a history as it grows.
#pragma once

#include <functional>
#include <map>

#include "active_learning/layout.h"
#include "study/history.h"

namespace perfcast::active_learning {

class Sketch {
 public:
  // Gives all of a trial's reading but its place.
  using Reader = std::function<models::SiteReading(const study::Trial&)>;

  Sketch(const Layout& layout, Reader reader);

  // Tunes the model anew, for other sites.
  void redraw(const study::History& history, const std::vector<models::Coordinates>& sites);
  // Takes in the trials that have begun or ended since.
  void follow(const study::History& history);

  bool is_drawn() const { return kriging_.has_value(); }
  models::Kriging& kriging() { return *kriging_; }
  const models::Kriging& kriging() const { return *kriging_; }

 private:
  size_t number_of(const study::Point& point);

  const Layout& layout_;
  Reader reader_;
  models::Covariance covariance_;
  std::optional<models::Kriging> kriging_;
  size_t trials_seen_ = 0;
  size_t readings_ = 0;
  std::map<study::Point, size_t> numbers_;  // of the readings added since the last redraw
};

}  // namespace perfcast::active_learning
