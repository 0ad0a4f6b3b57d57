// Sizes as people type them on a command line.
#pragma once

#include <string_view>
#include <vector>

namespace perfcast::base {

// The sides of a shape such as "1024x768" or "4kx4k", or one side for a size. Empty for any other text.
// A size is a number above zero, perhaps with k, M, G or T in any case, then perhaps i, B or iB: "64M", "1.5
// GiB". The steps are 1024, as in Slurm and dd. A bare B may be bytes or billions, so "7B" is no size.
std::vector<double> parse_shape(std::string_view text);

}  // namespace perfcast::base
