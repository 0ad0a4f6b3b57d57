// The times in a table's column: numbers in its unit, durations and lower bounds.
#pragma once

#include "base/error.h"
#include "base/table/table.h"
#include "base/time_unit.h"
#include "collector/formats/heading.h"

namespace perfcast::collector {

struct CellTime {
  std::optional<double> seconds;  // absent where the cell is empty or names a failure
  bool at_least = false;          // as in ">1.5"
};

// Each function throws BadInput.
class TimeCells {
 public:
  // `unit` takes the place of the heading's. With neither, each row may have its own in `unit_column`.
  TimeCells(const base::Table& table, size_t column, Heading heading, std::optional<base::TimeUnit> unit,
            std::optional<size_t> unit_column, const base::Warn& warn);

  // A run that did not finish may have taken no time.
  CellTime read(const base::Row& row, size_t column, bool finished) const;

 private:
  std::optional<double> duration_in(const std::string& text) const;
  bool contradicts(const std::string& text) const;

  const base::Table& table_;
  Heading heading_;
  std::optional<size_t> unit_column_;
};

}  // namespace perfcast::collector
