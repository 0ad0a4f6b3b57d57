// Exclusive use of a store, across nodes. The lock is a symbolic link to its owner's name: making one is
// atomic on NFS and Lustre, where flock may be missing.
#pragma once

#include <filesystem>
#include <system_error>
#include <thread>

namespace perfcast::collector {

class StoreLock {
 public:
  // Waits for the lock, and takes over one whose owner has died.
  explicit StoreLock(std::filesystem::path path);
  ~StoreLock();
  StoreLock(const StoreLock&) = delete;
  StoreLock& operator=(const StoreLock&) = delete;

  // Why the lock could not be made, as on a full or read-only disk. The store may then only be read.
  std::error_code failure() const { return failure_; }

 private:
  std::filesystem::path path_;
  std::error_code failure_;
  std::jthread heartbeat_;
};

}  // namespace perfcast::collector
