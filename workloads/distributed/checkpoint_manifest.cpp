#include "workloads/distributed/checkpoint_manifest.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.h"
#include "workloads/program/binary_file.h"
#include "workloads/program/random.h"

namespace perfcast::workloads {
namespace {

constexpr uint64_t largest_manifest_bytes = 256 << 20;  // millions of blocks

constexpr std::array<char, 8> manifest_magic{'P', 'F', 'C', 'H', 'E', 'C', 'K', '\n'};
constexpr uint64_t manifest_version = 1;
// A block is checked whole, so a rank that resumes reads at most this much beyond each end of its slice.
constexpr size_t saved_block_bytes = 4 << 20;

struct ManifestHeader {
  std::array<char, 8> magic;
  uint64_t version;
  uint64_t fingerprint;
  uint64_t step;
};

uint64_t array_key(const std::string& name) {
  uint64_t key = 0;
  for (const char c : name) key = mix(key, c);
  return key;
}

std::string part_path(const std::string& folder, uint32_t rank) {
  return fmt::format("{}/part-{}", folder, rank);
}

// Returns how many of the slice's bytes the block holds.
size_t fill_from_block(const std::string& folder, const SavedBlock& block, const Slice& slice) {
  const uint64_t first = std::max(block.first_byte, slice.first_byte);
  const uint64_t end = std::min(block.first_byte + block.size, slice.first_byte + slice.bytes.size());
  if (first >= end) return 0;
  const std::string path = part_path(folder, block.part);
  std::vector<std::byte> bytes(block.size);
  BinaryFile(path, O_RDONLY).read(block.offset, bytes);
  if (checksum(bytes) != block.checksum) throw base::Error(path + " fails its checksum");
  std::memcpy(&slice.bytes[first - slice.first_byte], &bytes[first - block.first_byte], end - first);
  return end - first;
}

}  // namespace

std::vector<SavedBlock> write_part(const std::string& folder, int rank, const std::vector<Slice>& slices) {
  const BinaryFile file(part_path(folder, rank), O_WRONLY | O_CREAT | O_TRUNC);
  std::vector<SavedBlock> blocks;
  uint64_t offset = 0;
  for (const Slice& slice : slices) {
    if (slice.replicated && rank != 0) continue;
    for (size_t done = 0; done < slice.bytes.size(); done += saved_block_bytes) {
      const auto bytes = slice.bytes.subspan(done, std::min(saved_block_bytes, slice.bytes.size() - done));
      file.write(offset, bytes);
      blocks.push_back({array_key(slice.array), slice.first_byte + done, bytes.size(), offset,
                        static_cast<uint32_t>(rank), checksum(bytes)});
      offset += bytes.size();
    }
  }
  file.sync();
  return blocks;
}

void write_manifest(const std::string& folder, const Manifest& manifest) {
  const ManifestHeader header{manifest_magic, manifest_version, manifest.fingerprint, manifest.step};
  const auto blocks = std::as_bytes(std::span(manifest.blocks));
  const uint32_t sum = checksum(blocks, checksum(bytes_of(header)));
  const BinaryFile file(folder + "/manifest", O_WRONLY | O_CREAT | O_TRUNC);
  file.write(0, bytes_of(header));
  file.write(sizeof header, blocks);
  file.write(sizeof header + blocks.size(), bytes_of(sum));
  file.sync();
}

Manifest read_manifest(const std::string& folder) {
  const std::string path = folder + "/manifest";
  const BinaryFile file(path, O_RDONLY);
  ManifestHeader header{};
  file.read(0, std::as_writable_bytes(std::span(&header, 1)));
  if (header.magic != manifest_magic) throw base::Error(path + " is not a manifest");
  if (header.version > manifest_version) {
    throw base::BadInput(fmt::format("{} has checkpoint format {}, and this program reads up to {}", folder,
                                     header.version, manifest_version),
                         "resume with the program that wrote it");
  }
  if (file.size() > largest_manifest_bytes) throw base::Error(path + " is too large for a manifest");
  Manifest manifest{header.fingerprint, header.step,
                    std::vector<SavedBlock>((file.size() - sizeof header) / sizeof(SavedBlock))};
  const auto blocks = std::as_writable_bytes(std::span(manifest.blocks));
  uint32_t sum = 0;
  file.read(sizeof header, blocks);
  file.read(sizeof header + blocks.size(), std::as_writable_bytes(std::span(&sum, 1)));
  if (sum != checksum(blocks, checksum(bytes_of(header)))) throw base::Error(path + " fails its checksum");
  return manifest;
}

void read_slices(const std::string& folder, const Manifest& manifest, const std::vector<Slice>& slices) {
  for (const Slice& slice : slices) {
    const uint64_t key = array_key(slice.array);
    size_t filled = 0;
    for (const SavedBlock& block : manifest.blocks) {
      if (block.array == key) filled += fill_from_block(folder, block, slice);
    }
    if (filled != slice.bytes.size())
      throw base::Error(fmt::format("{} lacks part of {}", folder, slice.array));
  }
}

}  // namespace perfcast::workloads
