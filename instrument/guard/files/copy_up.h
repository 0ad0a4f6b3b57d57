// Gives a real file a copy in the layer, which the job may then change.
#pragma once

#include "instrument/guard/files/place.h"

namespace perfcast::guard {

// A folder gets only a stand-in for its attributes. Does nothing where there is a copy. Throws Errno.
void copy_up(const View& view, ResolvedPath& place, Content content);

}  // namespace perfcast::guard
