#include "workloads/splz/mapped_index.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "base/error.h"

namespace perfcast::workloads::splz {
namespace {

template <typename T>
std::span<const T> take_table(CodeBytes& rest, size_t count) {
  const std::span table(reinterpret_cast<const T*>(rest.data()), count);
  rest = rest.subspan(table.size_bytes());
  return table;
}

}  // namespace

void MappedIndex::Unmap::operator()(void* address) const { munmap(address, size); }

MappedIndex::MappedIndex(std::string path) : path_(std::move(path)) {
  try {
    map();
  } catch (const base::Error& error) {
    throw base::BadInput(error.what(), "name an index made by: splz build GRAPH.gr --out INDEX");
  }
  read_header();
  read_tables();
}

void MappedIndex::map() {
  std::error_code absent;
  const bool special =
      std::filesystem::exists(path_, absent) && !std::filesystem::is_regular_file(path_, absent);
  if (special) throw base::Error(path_ + " is not a plain file");
  const BinaryFile file(path_, O_RDONLY);
  const size_t size = file.size();
  if (size == 0) throw base::Error(path_ + " is empty");
  void* const address = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.descriptor(), 0);
  if (address == MAP_FAILED) throw base::Error(fmt::format("cannot map {}: {}", path_, std::strerror(errno)));
  mapping_ = {address, Unmap{size}};
  file_ = {static_cast<const uint8_t*>(address), size};
  if (std::memcmp(address, index_magic.data(), std::min(size, index_magic.size())) != 0) {
    throw base::Error(path_ + " is not an index");
  }
}

void MappedIndex::read_header() {
  if (file_.size() < sizeof header_) fail("it is cut short");
  std::memcpy(&header_, file_.data(), sizeof header_);
  if (header_.version > index_version) {
    throw base::BadInput(fmt::format("{} has index format {}, and this splz reads up to {}", path_,
                                     header_.version, index_version),
                         "use a newer splz, or build the index again");
  }
  if (header_.own_checksum != checksum_of(header_)) fail("its header fails its checksum");
  const uint64_t table_bytes = header_.regions * sizeof(BlockEntry) + header_.vertices * sizeof(uint64_t) +
                               header_.links * sizeof(Link) +
                               (uint64_t{header_.tree_size} + 1) * sizeof(uint32_t);
  if (header_.tables_offset > file_.size() || file_.size() - header_.tables_offset < table_bytes)
    fail("it is cut short");
  if (file_.size() - header_.tables_offset > table_bytes) fail("it has bytes after its end");
  if (header_.tables_offset % alignof(uint64_t) != 0 || header_.vertices == 0 ||
      header_.vertices > header_.tree_size) {
    fail("its header contradicts itself");
  }
}

void MappedIndex::read_tables() {
  CodeBytes rest = file_.subspan(header_.tables_offset);
  if (checksum(std::as_bytes(rest)) != header_.tables_checksum) fail("its tables fail their checksum");
  blocks_ = take_table<BlockEntry>(rest, header_.regions);
  records_ = take_table<uint64_t>(rest, header_.vertices);
  incoming_.all = take_table<Link>(rest, header_.links);
  incoming_.starts = take_table<uint32_t>(rest, size_t{header_.tree_size} + 1);
  checked_.resize(blocks_.size());

  const auto is_inside = [&](const BlockEntry& block) {
    return block.offset <= file_.size() && block.size <= file_.size() - block.offset &&
           block.size >= header_.tree_size;
  };
  const bool sound =
      std::ranges::all_of(blocks_, is_inside) && std::ranges::is_sorted(blocks_, {}, &BlockEntry::offset) &&
      std::ranges::is_sorted(incoming_.starts) && incoming_.starts.back() == header_.links &&
      std::ranges::all_of(incoming_.all, [&](const Link& link) { return link.other < header_.tree_size; });
  if (!sound) fail("its tables contradict each other");
}

CodeBytes MappedIndex::checked_block(size_t region) {
  const CodeBytes block = file_.subspan(blocks_[region].offset, blocks_[region].size);
  if (!checked_[region] && checksum(std::as_bytes(block)) != blocks_[region].checksum) {
    fail(fmt::format("region {} fails its checksum", region + 1));
  }
  checked_[region] = true;
  return block;
}

void MappedIndex::check_all_blocks() {
  for (size_t region = 0; region < blocks_.size(); ++region) checked_block(region);
}

void MappedIndex::find_tree(Vertex source, Tree& tree) {
  const auto fail_record = [&] { fail(fmt::format("the tree of vertex {} cannot be decoded", source + 1)); };
  const size_t after =
      std::ranges::upper_bound(blocks_, records_[source], {}, &BlockEntry::offset) - blocks_.begin();
  if (after == 0) fail_record();
  const CodeBytes block = checked_block(after - 1);
  uint64_t offset = records_[source] - blocks_[after - 1].offset;
  if (offset >= block.size()) fail_record();
  chain_.clear();
  while (offset != 0) {
    CodeBytes record = block.subspan(offset);
    const auto back = take_number(record);
    const auto size = take_number(record);
    if (!back || !size || *back > offset || *size > record.size()) fail_record();
    chain_.push_back(record.first(*size));
    if (*back == 0) break;
    offset -= *back;
  }
  if (offset == 0) {
    tree.assign(block.data(), block.data() + header_.tree_size);
  } else {
    tree.assign(header_.tree_size, no_parent);
  }
  for (; !chain_.empty(); chain_.pop_back()) {
    if (!apply_code(chain_.back(), tree)) fail_record();
  }
}

void MappedIndex::find_distances(Vertex source, const Tree& tree, std::vector<uint64_t>& distances) const {
  if (!measure_tree(incoming_, tree, source, distances))
    fail(fmt::format("vertex {} has no proper tree", source + 1));
  distances.resize(header_.vertices);
}

Vertex MappedIndex::parent_in(const Tree& tree, Vertex vertex) const {
  do {
    vertex = incoming_[vertex][tree[vertex]].other;
  } while (vertex >= header_.vertices);
  return vertex;
}

void MappedIndex::fail(const std::string& damage) const {
  throw base::BadInput(fmt::format("{} is damaged: {}", path_, damage), "copy or build it again");
}

}  // namespace perfcast::workloads::splz
