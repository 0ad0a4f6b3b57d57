// A binary file that is read and written at offsets, so that ranks can share one, and its checksums.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "base/descriptor.h"

namespace perfcast::workloads {

// Every failure is an Error with the file's name and the system's reason.
class BinaryFile {
 public:
  // `flags` are those of open(2).
  BinaryFile(std::string path, int flags);
  BinaryFile(std::string path, base::Descriptor open)
      : path_(std::move(path)), descriptor_(std::move(open)) {}

  int descriptor() const { return descriptor_.get(); }
  uint64_t size() const;
  void read(uint64_t offset, std::span<std::byte> bytes) const;
  void write(uint64_t offset, std::span<const std::byte> bytes) const;
  // Returns once what was written is on disk. For a folder: its names.
  void sync() const;

 private:
  [[noreturn]] void fail(const char* verb) const;

  std::string path_;
  base::Descriptor descriptor_;
};

// CRC-32. `before` is the checksum of the bytes that precede these.
uint32_t checksum(std::span<const std::byte> bytes, uint32_t before = 0);

template <typename T>
std::span<const std::byte> bytes_of(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

}  // namespace perfcast::workloads
