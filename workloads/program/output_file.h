// A result that is too large to hold: it is streamed into NAME.perfcast.part, and takes its name once it is
// whole. A file that it replaces keeps its permissions.
#pragma once

#include <string>
#include <vector>

#include "workloads/program/binary_file.h"

namespace perfcast::workloads {

class OutputFile {
 public:
  // Throws BadInput if the path names one of the program's inputs, a device or a pipe, or fails
  // base::check_output.
  OutputFile(const std::string& path, const std::vector<std::string>& inputs);
  ~OutputFile();

  const std::string& path() const { return path_; }
  uint64_t size() const { return size_; }
  // Bytes that the file system has free.
  uint64_t room() const;
  void append(std::span<const std::byte> bytes);
  void overwrite(uint64_t offset, std::span<const std::byte> bytes) const { draft_.write(offset, bytes); }
  void publish();

 private:
  std::string path_;
  BinaryFile draft_;
  uint64_t size_ = 0;
  bool published_ = false;
};

}  // namespace perfcast::workloads
