// An index, mapped into memory. Opening it checks the tables; a block is checked when it is first used.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "workloads/splz/index_format.h"
#include "workloads/splz/tree_code.h"

namespace perfcast::workloads::splz {

// Every failure is a BadInput. An object serves one thread; the pages of one file are shared by all.
class MappedIndex {
 public:
  explicit MappedIndex(std::string path);

  const Header& header() const { return header_; }
  uint64_t file_bytes() const { return file_.size(); }
  Links incoming() const { return incoming_; }

  // Both reuse their last argument's memory. The source is below header().vertices.
  void find_tree(Vertex source, Tree& tree);
  // Those of the real vertices, without the helpers.
  void find_distances(Vertex source, const Tree& tree, std::vector<uint64_t>& distances) const;
  // In a tree that find_distances has accepted, and past any helper. The vertex has a parent.
  Vertex parent_in(const Tree& tree, Vertex vertex) const;
  void check_all_blocks();

 private:
  struct Unmap {
    size_t size;
    void operator()(void* address) const;
  };

  void map();
  void read_header();
  void read_tables();
  CodeBytes checked_block(size_t region);
  [[noreturn]] void fail(const std::string& damage) const;

  std::string path_;
  std::unique_ptr<void, Unmap> mapping_;
  CodeBytes file_;
  Header header_;
  std::span<const BlockEntry> blocks_;
  std::span<const uint64_t> records_;
  Links incoming_;
  std::vector<bool> checked_;
  std::vector<CodeBytes> chain_;  // of the latest query: its codes, from the source back towards the root
};

}  // namespace perfcast::workloads::splz
