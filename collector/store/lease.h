// The right to change the database, which the next holder of the lock revokes. The lock only makes commands
// take turns: one that was suspended wakes up believing that it still has it, wherever it was stopped.
//
//   lease.ID      a link to its owner's name, for as long as the owner may have the database open
//   lease.ID.d/   the gate: a folder that is removed to revoke the lease, and is never made again
//
// The database and its journal appear and disappear only by renames out of and into the gate, which the file
// system refuses once the gate has gone. So a former holder can neither begin a transaction nor commit one.
// It can still write to the file that it has open, so its successor goes on with a copy.
//
// Each makes its gate before it removes all others, so of two that start together at most one keeps its own.
// Renaming the gate would not do: an NFS client goes on using the folder that it has looked up.
#pragma once

#include <filesystem>
#include <system_error>

#include "collector/store/lock.h"

namespace perfcast::collector {

class StoreLease {
 public:
  // Revokes every other lease on the database.
  StoreLease(const std::filesystem::path& database, const StoreLock& lock);
  ~StoreLease();
  StoreLease(const StoreLease&) = delete;
  StoreLease& operator=(const StoreLease&) = delete;

  // Why it could not be taken, as on a full disk. The database may then only be read.
  std::error_code failure() const { return failure_; }
  // Until it is, no one else has changed the database since the lease began.
  bool is_revoked() const;

  // Where a file is made that is to take the place of `file`.
  std::filesystem::path draft_of(const std::filesystem::path& file) const { return gate_ / file.filename(); }
  // These fail once the lease is revoked.
  std::error_code publish(const std::filesystem::path& file) const;
  std::error_code remove(const std::filesystem::path& file) const;

 private:
  std::error_code take(const std::filesystem::path& database, const StoreLock& lock);
  std::error_code replace_by_copy(const std::filesystem::path& database) const;

  std::filesystem::path link_;
  std::filesystem::path gate_;
  bool has_gate_ = false;
  std::error_code failure_;
};

}  // namespace perfcast::collector
