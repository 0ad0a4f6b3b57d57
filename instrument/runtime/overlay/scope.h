// Whether this process is under a probe, and which files the overlay leaves alone.
#pragma once

#include <sys/types.h>

#include "instrument/runtime/overlay/path.h"

namespace perfcast::overlay {

struct Scope {
  bool active = false;
  Path scratch;
  Path upper_root;  // stands for "/" in the scratch folder
  Path traces;      // may be empty
  Path host;        // up to the first dot
};

const Scope& scope();

// Whether changes reach the real file with this canonical path, given whether they reach its folder.
// `type` is its S_IFMT bits, or 0 while it does not exist.
bool is_left_alone(std::string_view path, mode_t type, bool folder_is_left_alone);

}  // namespace perfcast::overlay
