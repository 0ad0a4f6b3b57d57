// Runs nothing: it hands each order to a printer, and pretends that it took a second.
#pragma once

#include <functional>
#include <utility>

#include "study/runner.h"

namespace perfcast::study {

class DryRunner : public Runner {
 public:
  explicit DryRunner(std::function<void(const Order&)> print) : print_(std::move(print)) {}

  Past resume() override { return {}; }
  size_t slots() const override { return 1; }
  bool is_noisy() const override { return false; }
  void start(const Order& order) override { print_(order_ = order); }
  Outcome next() override {
    return {.order = order_, .values = {1}, .seconds = {1}, .spent_seconds = 1, .second_values = {1}};
  }

 private:
  std::function<void(const Order&)> print_;
  Order order_;
};

}  // namespace perfcast::study
