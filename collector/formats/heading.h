// What the name of a column or a metric says: whether it is the time, and in which unit.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>
#include "base/time_unit.h"

namespace perfcast::collector {

struct Heading {
  std::vector<std::string> words;  // in lower case, without the unit and what is in brackets
  std::optional<base::TimeUnit> unit;
  std::string unknown_unit;  // what stands in a unit's place, and is none or may be none
  bool is_clock = false;     // as "time (mm:ss)", whose unit is that of the first of two fields

  // "time", "Run time [ms]" or "elapsed hours", and not "time step".
  bool names_time() const;
  // "time_std" for "time", or "median" for "mean".
  bool is_statistic_of(const Heading& time) const;
};

// `neighbours` are the other names, in lower case: beside "time_max", "time_min" is not in minutes.
Heading read_heading(std::string name, const std::set<std::string>& neighbours = {});

// The unit in which times must be written under that name, to be read back. Throws BadInput.
base::TimeUnit unit_of_export(const std::string& name, const std::set<std::string>& neighbours = {});

}  // namespace perfcast::collector
