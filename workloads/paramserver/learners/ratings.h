// The known entries of a matrix of users and items, and the reader of their files.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace perfcast::workloads::paramserver {

struct Rating {
  uint64_t place;  // in the input; the same on any number of ranks
  uint64_t user;
  uint64_t item;
  double value;
};

// Collective: this rank's share, which has all ratings of its users. A line is USER ITEM RATING, apart by
// blanks, commas, semicolons or MovieLens's colons; more fields and a header are passed over. Throws
// BadInput.
std::vector<Rating> read_ratings(const std::string& path);

}  // namespace perfcast::workloads::paramserver
