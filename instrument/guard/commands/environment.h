// The environment with which each program of a probed job starts.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "instrument/guard/scratch.h"

namespace perfcast::guard {

class Environment {
 public:
  explicit Environment(std::vector<std::string> entries) : entries_(std::move(entries)) {}

  const std::vector<std::string>& entries() const { return entries_; }
  bool is_changed() const { return is_changed_; }

  std::optional<std::string> get(std::string_view name) const;
  void set(std::string_view name, const std::string& value);
  void unset(std::string_view name);

 private:
  std::vector<std::string> entries_;
  bool is_changed_ = false;
};

class ProbeSettings {
 public:
  explicit ProbeSettings(const Scratch& scratch);

  // Puts back what the recording needs, which a script or a launcher may have dropped, and keeps libraries
  // from reporting a run that never was. Only glibc's programs can take Perfcast's runtime.
  void apply(Environment& environment, bool can_preload) const;

 private:
  std::map<std::string, std::string> fallbacks_;
  std::map<std::string, std::string> list_items_;
  std::string tracking_store_;
};

}  // namespace perfcast::guard
