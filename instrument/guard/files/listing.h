// A folder's entries as the job sees them.
#pragma once

#include <string>
#include <vector>

#include "instrument/guard/files/place.h"

namespace perfcast::guard {

struct FolderEntry {
  std::string name;
  ino_t inode = 0;
  unsigned char type = 0;  // as d_type
};

// Whether the kernel's own listing of the folder could be wrong.
bool needs_merging(const View& view, const ResolvedPath& folder);

// With "." and "..". Throws Errno.
std::vector<FolderEntry> list_entries(const View& view, const ResolvedPath& folder);

}  // namespace perfcast::guard
