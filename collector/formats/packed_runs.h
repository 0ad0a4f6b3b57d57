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
  void add(const base::Run& run);
  base::Run at(size_t index) const;
  void update(const std::function<void(base::Run&)>& change);

  size_t size() const { return entries_.size(); }
  size_t count(base::Status status) const;
  std::set<std::string> parameter_names() const { return {names_.begin(), names_.end()}; }
  std::vector<base::Run> unpacked() const;

 private:
  struct Entry {
    base::Status status;
    std::optional<double> seconds;
    std::string params;  // for each, its name's place and its value's length, then the value
  };

  std::deque<Entry> entries_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, uint32_t> places_;
};

}  // namespace perfcast::collector
