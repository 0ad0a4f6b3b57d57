// Adds, removes and renames a folder's entries in the scratch folder, with the checks that the kernel would
// make.
#pragma once

#include "instrument/runtime/overlay/place.h"

namespace perfcast::overlay {

// Checks that the job may add or remove this name, and makes the folder that holds place.upper.
int prepare_entry(const Place& place);

int remove_file(const Place& place);
int remove_folder(const Place& place);

// Copies nothing, whatever the size. `flags` are renameat2's.
int rename_entry(const Place& from, const Place& to, unsigned flags);

}  // namespace perfcast::overlay
