// A probe's scratch folder in the store, which all ranks can reach and no other user can.
#pragma once

#include <filesystem>

namespace perfcast::collector {

// Making and removing it leave the times of the folders around it as they were.
class ScratchFolder {
 public:
  // Also removes those of probes that were killed on this node. Throws Error.
  explicit ScratchFolder(const std::filesystem::path& store);
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

std::filesystem::path guard_program();

}  // namespace perfcast::collector
