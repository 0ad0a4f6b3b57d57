// The files of one checkpoint. A rank's part is its slices end to end. The manifest is a header, then a
// record for each block of each part, then the checksum of both, all in the machine's byte order.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "workloads/distributed/checkpoint.h"

namespace perfcast::workloads {

struct SavedBlock {
  uint64_t array;       // a hash of its name
  uint64_t first_byte;  // in the whole array
  uint64_t size;
  uint64_t offset;  // in the part
  uint32_t part;
  uint32_t checksum;
};

struct Manifest {
  uint64_t fingerprint;
  uint64_t step;
  std::vector<SavedBlock> blocks;
};

// Both return once the file is on disk.
std::vector<SavedBlock> write_part(const std::string& folder, int rank, const std::vector<Slice>& slices);
void write_manifest(const std::string& folder, const Manifest& manifest);

// Both throw Error on damage. A newer format is a BadInput.
Manifest read_manifest(const std::string& folder);
void read_slices(const std::string& folder, const Manifest& manifest, const std::vector<Slice>& slices);

}  // namespace perfcast::workloads
