// Brings the keyboard to a pager. A job reads the real terminal, but less opens the one behind its standard
// error.
#pragma once

#include "base/descriptor.h"
#include "collector/output/channel.h"

namespace perfcast::collector {

class PagerKeys {
 public:
  // It does nothing for a channel that is no terminal.
  explicit PagerKeys(const OutputChannel& channel);

  // Whether a program holds the job's terminal open by its name, and waits there for single keys. At any
  // other time, keys are left to whoever reads standard input.
  bool are_wanted();
  // Passes on those that have been typed.
  void pass() const;

 private:
  const OutputChannel& channel_;
  base::Descriptor openings_;
  bool is_held_ = false;
};

}  // namespace perfcast::collector
