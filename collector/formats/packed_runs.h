// A file's runs in little memory: a parameter takes a few bytes here, and over a hundred in a Run.
#pragma once

#include <deque>
#include <functional>
#include <unordered_map>

#include "base/run.h"

namespace perfcast::collector {

// Keeps only each run's status, seconds and parameters.
class PackedRuns {
 public:
  void add(const Run& run);
  Run at(size_t index) const;
  void update(const std::function<void(Run&)>& change);

  size_t size() const { return entries_.size(); }
  size_t count(Status status) const;
  std::set<std::string> parameter_names() const { return {names_.begin(), names_.end()}; }
  std::vector<Run> unpacked() const;

 private:
  struct Entry {
    Status status;
    std::optional<double> seconds;
    std::string params;  // for each, its name's place and its value's length, then the value
  };

  std::deque<Entry> entries_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, uint32_t> places_;
};

}  // namespace perfcast::collector
