// Taking turns at a store, across nodes. The lock is a symbolic link to its owner's name: making one is
// atomic on NFS and Lustre, where flock may be missing. A suspended owner may lose it; see lease.h.
#pragma once

#include <filesystem>
#include <system_error>
#include <thread>

#include "base/error.h"

namespace perfcast::collector {

class StoreLock {
 public:
  // Waits for the lock, and takes over one whose owner has died or, on another node, is silent. After a
  // second, `warn` is told who has it.
  explicit StoreLock(std::filesystem::path path, const base::Warn& warn = {});
  ~StoreLock();
  StoreLock(const StoreLock&) = delete;
  StoreLock& operator=(const StoreLock&) = delete;

  // Why the lock could not be made, as on a full or read-only disk. The store may then only be read.
  std::error_code failure() const { return failure_; }
  bool is_held() const;

 private:
  std::filesystem::path path_;
  std::error_code failure_;
  std::jthread heartbeat_;
};

}  // namespace perfcast::collector
