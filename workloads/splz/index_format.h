// The index file, in the machine's byte order:
//
//   Header
//   a block for each region: its root's tree, raw, then a record for each of its other vertices
//   zeros up to a multiple of 8
//   the tables:  a BlockEntry for each region
//                a uint64_t for each vertex: where its record, or its raw tree, starts in the file
//                the incoming links: each Link, then their starts
//
// A record is how far before it its dictionary starts, its code's size, and its code (tree_code.h). A
// distance of 0 stands for the tree without parents. The tables come last so that the blocks can be streamed,
// and each block has its own checksum so that a query reads only one.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "workloads/program/binary_file.h"

namespace perfcast::workloads::splz {

constexpr std::array<char, 8> index_magic{'P', 'F', 'S', 'P', 'L', 'Z', '\r', '\n'};
constexpr uint32_t index_version = 1;

struct Header {
  std::array<char, 8> magic = index_magic;
  uint32_t version = index_version;
  uint32_t vertices = 0;
  uint32_t tree_size = 0;  // vertices and helpers
  uint32_t links = 0;
  uint32_t regions = 0;
  uint32_t dictionary_distance = 0;
  uint64_t tables_offset = 0;
  uint32_t tables_checksum = 0;
  uint32_t own_checksum = 0;  // of the fields before it
};

struct BlockEntry {
  uint64_t offset;
  uint64_t size;
  uint64_t checksum;
};

inline uint32_t checksum_of(const Header& header) {
  return checksum(bytes_of(header).first(offsetof(Header, own_checksum)));
}

// Against all trees at a byte a vertex.
inline double compression_ratio(uint32_t vertices, uint64_t index_bytes) {
  return static_cast<double>(vertices) * vertices / static_cast<double>(index_bytes);
}

}  // namespace perfcast::workloads::splz
