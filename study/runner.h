// A runner carries out orders: on this node, as Slurm jobs, or by looking them up in a table.
#pragma once

#include <vector>

#include "base/error.h"
#include "study/trial.h"

namespace perfcast::study {

// What an earlier command left of the study.
struct Past {
  std::vector<Outcome> finished;
  std::vector<Order> running;     // still under way; next() will give their outcomes
  std::vector<Order> unfinished;  // cut short, and to be ordered anew
  size_t last_number = 0;
};

class Runner {
 public:
  virtual ~Runner() = default;
  // Called once, before any order.
  virtual Past resume() = 0;
  // How many orders may be under way at once.
  virtual size_t slots() const = 0;
  // Whether measuring a configuration again can give another value.
  virtual bool is_noisy() const = 0;
  virtual void start(const Order& order) = 0;
  // Waits for any order to end. Throws Interrupted.
  virtual Outcome next() = 0;
};

}  // namespace perfcast::study
