// A result that is too large to hold: it is streamed into NAME.perfcast.part, and takes its name once it is
// whole. A file that it replaces keeps its permissions.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "workloads/program/binary_file.h"

namespace perfcast::workloads {

class OutputFile {
 public:
  // Throws BadInput if the path names one of the program's inputs, a device or a pipe, or fails
  // base::check_output.
  OutputFile(const std::string& path, const std::vector<std::string>& inputs);
  ~OutputFile();

  uint64_t size() const { return size_; }
  // Bytes that the file system has free.
  uint64_t room() const;
  void append(std::span<const std::byte> bytes);
  void append(std::string_view text) { append(std::as_bytes(std::span(text))); }
  void overwrite(uint64_t offset, std::span<const std::byte> bytes) const { draft_.write(offset, bytes); }
  void publish();

 private:
  std::string path_;
  BinaryFile draft_;
  uint64_t size_ = 0;
  bool published_ = false;
};

// Collective. Null on the other ranks, and for an empty path.
std::unique_ptr<OutputFile> open_on_rank_0(const std::string& path, const std::vector<std::string>& inputs);

}  // namespace perfcast::workloads
