// Replays measured data: an order's outcome is its row of a table. Nothing is stored.
#pragma once

#include <deque>

#include "base/table/table.h"
#include "study/loop.h"

namespace perfcast::study {

struct TableOptions {
  std::optional<std::string> time_column;
  base::Params fixed;        // only the rows with these values
  std::string limit_column;  // the second measure, which is then no parameter
  Goal goal;
  std::optional<std::string> unit;     // as --unit takes it
  std::optional<std::string> columns;  // as --columns takes them
};

// A table's configurations and their rows. Equal configurations are repeats.
struct Measurements {
  struct Row {
    std::optional<double> seconds;  // absent for a failure
    std::optional<double> limited;
    bool at_least = false;  // the run was stopped after these seconds
  };

  Problem problem;
  std::map<Point, std::vector<Row>> rows;
};

// Throws BadInput.
Measurements measurements_in(
    const base::Table& table, const TableOptions& options = {},
    const base::Warn& warn = [](const std::string&) {});

struct Replay {
  size_t slots = 1;
  double noise = 0;  // the standard deviation of a factor's logarithm, drawn for each run
  uint64_t seed = 0;
};

// A configuration's rows are given in turn. A failed row takes no time.
class TableRunner : public Runner {
 public:
  explicit TableRunner(const Measurements& measurements, const Replay& replay = {});

  Past resume() override { return {}; }
  size_t slots() const override { return replay_.slots; }
  bool is_noisy() const override;
  void start(const Order& order) override { waiting_.push_back(order); }
  Outcome next() override;

 private:
  const Measurements& measurements_;
  Replay replay_;
  Random random_;
  std::deque<Order> waiting_;
  std::map<Point, size_t> turns_;
};

}  // namespace perfcast::study
