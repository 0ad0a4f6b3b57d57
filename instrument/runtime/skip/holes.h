// A loop that jumps leaves holes in the arrays that it fills. Untouched pages all read as one page of zeros,
// which is always in the cache, so later loops would run too fast.
#pragma once

#include <cstdint>

namespace perfcast::runtime {

uint64_t resident_bytes();

// Gives pages of their own to the stretches of anonymous memory that lie between touched pages and are no
// longer than `longest_bytes`, up to `most_bytes` in all. It changes no value.
void fill_holes(uint64_t longest_bytes, uint64_t most_bytes);

}  // namespace perfcast::runtime
