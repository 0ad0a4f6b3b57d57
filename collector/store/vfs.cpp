#include "collector/store/vfs.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <tuple>

#include "base/descriptor.h"
#include "base/run.h"

namespace perfcast::collector {
namespace {

constexpr std::string_view journal_suffix = "-journal";

// An empty journal with the database's group and mode, so that whoever may write can undo it.
bool make_journal(const StoreLease& lease, const std::string& path) {
  struct stat database{};
  if (stat(path.substr(0, path.size() - journal_suffix.size()).c_str(), &database) != 0) return false;
  const base::Descriptor draft(
      open(lease.draft_of(path).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!draft) return false;
  std::ignore = fchown(draft.get(), -1, database.st_gid);
  fchmod(draft.get(), database.st_mode & ACCESSPERMS);
  return !lease.publish(path);
}

}  // namespace

StoreVfs::StoreVfs(const StoreLease& lease)
    : name_("perfcast-" + base::new_run_id()),
      methods_{*sqlite3_vfs_find(unlocked_vfs), sqlite3_vfs_find(unlocked_vfs), &lease} {
  methods_.zName = name_.c_str();
  methods_.xOpen = open_file;
  methods_.xDelete = delete_file;
  methods_.xAccess = access_file;
  sqlite3_vfs_register(&methods_, 0);
}

StoreVfs::~StoreVfs() { sqlite3_vfs_unregister(&methods_); }

// The lease is looked at after the file is open. If it still holds, the file is not a successor's.
int StoreVfs::open_file(sqlite3_vfs* vfs, const char* path, sqlite3_file* file, int flags, int* given_flags) {
  sqlite3_vfs* plain = static_cast<Methods*>(vfs)->plain;
  const StoreLease* lease = static_cast<Methods*>(vfs)->lease;
  if ((flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_MAIN_JOURNAL)) == 0 || !path)
    return plain->xOpen(plain, path, file, flags, given_flags);
  file->pMethods = nullptr;
  if ((flags & SQLITE_OPEN_MAIN_JOURNAL) && (flags & SQLITE_OPEN_CREATE) && !make_journal(*lease, path))
    return errno == ENOSPC || errno == EDQUOT ? SQLITE_FULL : SQLITE_CANTOPEN;
  const int result = plain->xOpen(plain, path, file, flags & ~SQLITE_OPEN_CREATE, given_flags);
  if (result != SQLITE_OK || !lease->is_revoked()) return result;
  file->pMethods->xClose(file);
  file->pMethods = nullptr;
  return SQLITE_CANTOPEN;
}

int StoreVfs::delete_file(sqlite3_vfs* vfs, const char* path, int /*sync_folder*/) {
  return static_cast<Methods*>(vfs)->lease->remove(path) ? SQLITE_IOERR_DELETE : SQLITE_OK;
}

// A former holder reads on in the file that it has open, to which a successor's journal does not belong.
int StoreVfs::access_file(sqlite3_vfs* vfs, const char* path, int question, int* answer) {
  const auto* methods = static_cast<Methods*>(vfs);
  const int result = methods->plain->xAccess(methods->plain, path, question, answer);
  if (*answer != 0 && methods->lease->is_revoked()) *answer = 0;
  return result;
}

}  // namespace perfcast::collector
