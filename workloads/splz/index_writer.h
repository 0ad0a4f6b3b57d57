// Streams an index into its file, a block at a time.
#pragma once

#include <vector>

#include "workloads/program/output_file.h"
#include "workloads/splz/index_format.h"
#include "workloads/splz/region_block.h"

namespace perfcast::workloads::splz {

class IndexWriter {
 public:
  IndexWriter(OutputFile& file, Vertex vertices, uint32_t dictionary_distance);

  void add(const Region& region, const RegionBlock& block);
  // Once every vertex's region is in. Publishes the file.
  void finish(Links incoming);

 private:
  OutputFile* file_;
  Header header_;
  std::vector<BlockEntry> blocks_;
  std::vector<uint64_t> records_;
};

}  // namespace perfcast::workloads::splz
