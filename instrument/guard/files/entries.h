// Adds, removes and renames a folder's entries in the layer, with the kernel's rules and error codes.
// Everything here throws Errno.
#pragma once

#include "instrument/guard/files/place.h"

namespace perfcast::guard {

// Checks the right to change this entry of its folder, and readies the layer for it.
void prepare_entry(const View& view, const ResolvedPath& place);

void remove_file(const View& view, const ResolvedPath& place);
void remove_folder(const View& view, const ResolvedPath& place);

// `flags` are renameat2's. Nothing is copied.
void rename_entry(const View& view, const ResolvedPath& from, const ResolvedPath& to, unsigned flags);

}  // namespace perfcast::guard
