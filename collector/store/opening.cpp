// The parts of Store that open its database, and say what is wrong with it.
#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "collector/schema.h"
#include "collector/store/errors.h"
#include "collector/store/folder.h"
#include "collector/store/paths.h"
#include "collector/store/vfs.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;

constexpr int store_version = 1;

}  // namespace

void Store::rethrow() const {
  const std::string path = folder_ / store_paths::database;
  if (was_taken_over()) {
    throw TakenOver(
        fmt::format("another command took over {} while this one was suspended", folder_.string()),
        "the store is whole, and this change is not in it; run the same command again");
  }
  try {
    throw;
  } catch (const SQLite::Exception& fault) {
    if (fault.getExtendedErrorCode() == SQLITE_READONLY_ROLLBACK) {
      throw base::Error(path + " has a change to undo, from a command that was killed",
                        "someone who can write there mends it with: perfcast runs --store " +
                            base::shell_word(folder_.string()));
    }
    const int code = fault.getErrorCode();
    const bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
    throw base::Error(fmt::format("{}: {}", path, fault.what()),
                      damaged ? "restore it from a copy, or salvage it with sqlite3's .recover"
                              : "check the disk's space, your quota and the store's permissions");
  } catch (const nlohmann::json::exception&) {
    throw base::Error(path + " holds a damaged run", "restore it from a copy");
  }
}

Store::Store(const fs::path& folder, const base::Warn& warn, Access access)
    : folder_(folder), file_(fs::weakly_canonical(fs::absolute(folder / store_paths::database))) {
  if (fs::exists(folder) && !fs::is_directory(folder))
    throw base::BadInput(folder.string() + " is not a folder", "--store names the store's folder");
  while (true) {
    try {
      if (access != Access::glance && fs::exists(folder)) lock(warn, access);
      guarded([&] {
        open(access);
        if (was_taken_over()) throw base::Error("the lease is revoked");
      });
      if (access == Access::full) take_in(warn);
      return;
    } catch (const TakenOver&) {
      database_.reset();
      vfs_.reset();
      lease_.reset();
      lock_.reset();
    }
  }
}

Store::~Store() = default;

void Store::lock(const base::Warn& warn, Access access) {
  if (access == Access::full) std::ignore = make_store(folder_);  // The lock then fails too.
  if (lock_.emplace(folder_ / store_paths::lock, warn).failure()) return;
  lease_.emplace(file_, *lock_);
  vfs_ = std::make_unique<StoreVfs>(*lease_);
}

std::error_code Store::write_failure() const {
  if (!lock_) return make_error_code(std::errc::no_such_file_or_directory);
  return lease_ ? lease_->failure() : lock_->failure();
}

void Store::open(Access access) {
  const bool writable = access == Access::full && !write_failure();
  if (writable && !fs::exists(file_)) create();
  if (!fs::exists(file_)) {
    database_ = std::make_unique<SQLite::Database>(":memory:", SQLite::OPEN_READWRITE);
    database_->exec(schema);
    return;
  }
  database_ = std::make_unique<SQLite::Database>(
      file_.string(), SQLite::OPEN_NOMUTEX | (writable ? SQLite::OPEN_READWRITE : SQLite::OPEN_READONLY), 0,
      vfs_ ? vfs_->name() : unlocked_vfs);
  check_whole();
}

// It appears whole, so an empty one has been damaged.
void Store::create() const {
  const fs::path draft = lease_->draft_of(file_);
  std::ofstream(draft).close();  // SQLite would not let the group write, whatever the umask.
  {
    SQLite::Database empty(draft.string(), SQLite::OPEN_READWRITE, 0, unlocked_vfs);
    empty.exec(fmt::format("PRAGMA journal_mode = OFF; BEGIN; {} COMMIT;", schema));
  }
  std::ignore = lease_->remove(file_.string() + "-journal");  // of a database that was removed
  if (const std::error_code failure = lease_->publish(file_))
    throw base::Error(fmt::format("cannot make {}: {}", file_.string(), failure.message()));
}

void Store::check_whole() const {
  const std::string path = folder_ / store_paths::database;
  const auto pragma = [&](const char* sql) { return database_->execAndGet(sql).getInt64(); };
  const int64_t version = pragma("PRAGMA user_version");
  if (version > store_version) {
    throw base::Error(
        fmt::format("{} has store format {}, and this Perfcast reads up to {}", path, version, store_version),
        "use a newer Perfcast");
  }
  // SQLite takes an empty file for a new database, and fills up a cut page with zeros.
  const auto bytes = static_cast<int64_t>(fs::file_size(file_));
  if (version <= 0 || bytes < pragma("PRAGMA page_count") * pragma("PRAGMA page_size")) {
    throw base::Error(path + (bytes == 0    ? " is empty, so it has lost its runs"
                              : version > 0 ? " is cut short"
                                            : " is cut short, or is no store's database"),
                      "restore it from a copy; or remove it, to go on without its runs");
  }
}

}  // namespace perfcast::collector
