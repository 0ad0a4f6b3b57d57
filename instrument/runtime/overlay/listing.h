// The entries of a folder with both layers merged.
#pragma once

#include <dirent.h>

#include "instrument/runtime/overlay/place.h"

namespace perfcast::overlay {

// False when the real folder's own listing is right.
bool needs_merging(const Place& folder);

// Calls `visit` for each entry, "." and ".." too, and stops at the first error that it returns.
int list_entries(const Place& folder, int (*visit)(const dirent& entry, void* context), void* context);

inline bool is_dot_or_dots(std::string_view name) { return name == "." || name == ".."; }

}  // namespace perfcast::overlay
