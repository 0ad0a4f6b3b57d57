// Amounts of memory, as sbatch takes them. All are in bytes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace perfcast::slurm {

// What sbatch --mem takes: a whole number of MiB, or one with K, M, G or T and perhaps B, in any case. 0 asks
// for all of a node's. Nothing for any other text.
std::optional<double> parse_memory(std::string_view text);

// For sbatch --mem, rounded up to two digits and at least to one MiB: "830M", "2900M" or "14G".
std::string format_memory(double bytes);

}  // namespace perfcast::slurm
