// SQLite's way to the store's files. It uses no file locks, and reaches the journal only through a lease:
// making the journal begins a transaction, and removing it commits.
#pragma once

#include <sqlite3.h>

#include <string>

#include "collector/store/lease.h"

namespace perfcast::collector {

// It must outlive the connections that use it.
class StoreVfs {
 public:
  explicit StoreVfs(const StoreLease& lease);
  ~StoreVfs();
  StoreVfs(const StoreVfs&) = delete;
  StoreVfs& operator=(const StoreVfs&) = delete;

  const std::string& name() const { return name_; }

 private:
  static int open_file(sqlite3_vfs* vfs, const char* path, sqlite3_file* file, int flags, int* given_flags);
  static int delete_file(sqlite3_vfs* vfs, const char* path, int sync_folder);
  static int access_file(sqlite3_vfs* vfs, const char* path, int question, int* answer);

  struct Methods : sqlite3_vfs {
    sqlite3_vfs* plain = nullptr;
    const StoreLease* lease = nullptr;
  };

  std::string name_;
  Methods methods_;
};

// SQLite's own, without file locks.
inline constexpr const char* unlocked_vfs = "unix-none";

}  // namespace perfcast::collector
