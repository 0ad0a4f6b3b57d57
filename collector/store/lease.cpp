#include "collector/store/lease.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include <cerrno>
#include <set>
#include <tuple>

#include "base/descriptor.h"
#include "base/run.h"
#include "collector/store/owner.h"
#include "collector/store/paths.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;

using store_paths::lease_prefix;
constexpr size_t bytes_in_a_copy_step = 1 << 30;

fs::path gate_of(const fs::path& link) { return link.string() + ".d"; }

std::error_code last_system_error() { return {errno, std::generic_category()}; }

// Its holder may be moving files through it meanwhile.
std::error_code remove_gate(const fs::path& gate) {
  for (std::error_code failure; rmdir(gate.c_str()) != 0;) {
    if (errno == ENOENT) break;
    if (errno != ENOTEMPTY && errno != EEXIST) return last_system_error();
    // NFS keeps a removed file under another name while it is open, so the files are moved out first.
    for (fs::directory_iterator file(gate, failure), end; !failure && file != end; file.increment(failure)) {
      const fs::path litter = gate.parent_path() / (base::new_run_id() + ".part");
      if (std::rename(file->path().c_str(), litter.c_str()) != 0 && errno != ENOENT)
        return last_system_error();
      unlink(litter.c_str());
    }
    if (failure && failure != std::errc::no_such_file_or_directory) return failure;
  }
  return {};
}

}  // namespace

StoreLease::StoreLease(const fs::path& database, const StoreLock& lock)
    : link_(database.parent_path() / (std::string(lease_prefix) + base::new_run_id())),
      gate_(gate_of(link_)),
      failure_(take(database, lock)) {}

StoreLease::~StoreLease() {
  if (!remove_gate(gate_)) unlink(link_.c_str());
}

std::error_code StoreLease::take(const fs::path& database, const StoreLock& lock) {
  const fs::path folder = database.parent_path();
  struct stat shared{};
  if (stat(folder.c_str(), &shared) != 0 || mkdir(gate_.c_str(), ACCESSPERMS) != 0)
    return last_system_error();
  has_gate_ = true;
  // Whoever may write to the store must be able to empty the gate, whatever our umask.
  std::ignore = chown(gate_.c_str(), -1, shared.st_gid);
  chmod(gate_.c_str(), (shared.st_mode & ALLPERMS) | S_IRWXU);

  std::error_code failure;
  std::set<fs::path> others;
  for (fs::directory_iterator entry(folder, failure), end; !failure && entry != end;
       entry.increment(failure)) {
    const std::string name = entry->path().filename();
    if (name.starts_with(lease_prefix))
      others.insert(folder / name.substr(0, name.find('.', lease_prefix.size())));
  }
  if (failure) return failure;
  others.erase(link_);
  // Safety does not need this. It spares a successor, if we were suspended before we had a gate.
  if (!lock.is_held()) return remove_gate(gate_);

  bool may_wake = false;
  for (const fs::path& other : others) {
    if (const std::error_code refusal = remove_gate(gate_of(other))) return refusal;
    std::error_code nothing_open;
    const fs::path owner = fs::read_symlink(other, nothing_open);
    may_wake = may_wake || (!nothing_open && presence_of(owner) != Presence::gone);
  }
  if (may_wake) failure = replace_by_copy(database);
  if (failure) return failure;
  for (const fs::path& other : others) std::ignore = remove(other);
  fs::create_symlink(this_owner(), link_, failure);
  return failure;
}

// The former holder may write while this reads. SQLite saves each page in the journal before it changes it,
// and that journal can no longer be removed, so it undoes in the copy whatever was not committed.
std::error_code StoreLease::replace_by_copy(const fs::path& database) const {
  const base::Descriptor from(open(database.c_str(), O_RDONLY | O_CLOEXEC));
  if (!from) return errno == ENOENT ? std::error_code() : last_system_error();
  const base::Descriptor to(
      open(draft_of(database).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  struct stat original{};
  if (!to || fstat(from.get(), &original) != 0) return last_system_error();
  if (fchown(to.get(), original.st_uid, original.st_gid) != 0)
    std::ignore = fchown(to.get(), -1, original.st_gid);
  fchmod(to.get(), original.st_mode & ACCESSPERMS);
  while (const ssize_t bytes = sendfile(to.get(), from.get(), nullptr, bytes_in_a_copy_step)) {
    if (bytes < 0) return last_system_error();
  }
  return fsync(to.get()) == 0 ? publish(database) : last_system_error();
}

// By a change, as NFS would answer a mere look from its cache.
bool StoreLease::is_revoked() const {
  return has_gate_ && utimensat(AT_FDCWD, gate_.c_str(), nullptr, 0) != 0 &&
         (errno == ENOENT || errno == ESTALE);
}

std::error_code StoreLease::publish(const fs::path& file) const {
  if (std::rename(draft_of(file).c_str(), file.c_str()) != 0) return last_system_error();
  // A power cut must not keep what is written next and lose this name.
  fsync(base::Descriptor(open(file.parent_path().c_str(), O_RDONLY | O_CLOEXEC)).get());
  return {};
}

std::error_code StoreLease::remove(const fs::path& file) const {
  if (std::rename(file.c_str(), draft_of(file).c_str()) != 0) return last_system_error();
  unlink(draft_of(file).c_str());
  return {};
}

}  // namespace perfcast::collector
