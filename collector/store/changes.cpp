// The parts of Store that add and remove runs.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "collector/command/secrets.h"
#include "collector/store/errors.h"
#include "collector/store/paths.h"
#include "collector/store/run_folder.h"
#include "collector/store/writer.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;

// A commit waits for the disk several times, which costs more than reading a small run.
constexpr size_t runs_in_a_commit = 200;
// Rewriting the file costs as much as copying it, and smaller gaps soon fill with new runs.
constexpr int64_t pages_for_a_free_one = 10;

// A kill at any point leaves a run in its folder, in the database or in both, and its id keeps it single.
void take_in_together(SQLite::Database& database, const StoreLease& lease, std::span<const fs::path> folders,
                      const base::Warn& warn) {
  StoreWriter writer(database);
  std::vector<std::string> notes;
  for (const fs::path& folder : folders) {
    if (writer.has(folder.filename())) {
      // A job that was given up for dead has ended after all.
      if (const auto ended = read_ended_run(folder)) writer.correct(*ended);
      continue;
    }
    const auto [run, profile, traces] = read_whole_run(folder);
    writer.add(run, profile, traces);
    if (run.status != base::Status::ok) continue;
    for (const std::string& note : profile.notes) notes.push_back(fmt::format("run {}: {}", run.id, note));
  }
  writer.commit();
  // With nothing to write, the commit proves nothing. Past this line the runs are in the database for good.
  if (lease.is_revoked()) throw base::Error("the lease is revoked");
  for (const std::string& note : notes) warn(note);
  std::error_code ignored;
  for (const fs::path& folder : folders) fs::remove_all(folder, ignored);
}

// If an older version stored the run, its page still has the secret.
bool shows_mask(const base::Run& run) {
  const auto has_mask = [](const std::string& text) { return text.find(secret_mask) != std::string::npos; };
  return std::ranges::any_of(run.command, has_mask) ||
         std::ranges::any_of(run.params, has_mask, &base::Params::value_type::second);
}

}  // namespace

void Store::take_in(const base::Warn& warn) {
  const std::vector<fs::path> folders = folders_to_take_in(folder_);
  if (folders.empty()) return;
  if (write_failure()) {
    warn(fmt::format("cannot write to {}: {}; {} new runs wait there", folder_.string(),
                     write_failure().message(), folders.size()));
    return;
  }
  const auto fault_of = [&](std::span<const fs::path> some) -> std::optional<std::string> {
    try {
      guarded([&] { take_in_together(*database_, *lease_, some, warn); });
      return std::nullopt;
    } catch (const TakenOver&) {
      throw;
    } catch (const base::Error& fault) {
      return fault.what();
    }
  };
  for (size_t first = 0; first < folders.size(); first += runs_in_a_commit) {
    const auto batch = std::span(folders).subspan(first, std::min(runs_in_a_commit, folders.size() - first));
    if (batch.size() > 1 && !fault_of(batch)) continue;
    // One that is damaged, or too large for the disk, must not hold back the others.
    for (const fs::path& folder : batch) {
      if (const auto fault = fault_of({&folder, 1}))
        warn(fmt::format("{}; the run waits in {}", *fault, folder.string()));
    }
  }
}

void Store::check_writable() const {
  if (const std::error_code failure = write_failure())
    throw base::Error(fmt::format("cannot write to {}: {}", folder_.string(), failure.message()));
}

void Store::add(const std::vector<base::Run>& runs) {
  check_writable();
  guarded([&] {
    StoreWriter writer(*database_);
    for (const base::Run& run : runs) writer.add(run);
    writer.commit();
  });
}

void Store::remove(const std::vector<base::Run>& runs) {
  check_writable();
  guarded([&] {
    // Zeroing what is removed would need as much room in the journal, and the disk may be nearly full.
    database_->exec("PRAGMA secure_delete = OFF");
    SQLite::Transaction transaction(*database_);
    for (const char* sql : {"DELETE FROM traces WHERE run = (SELECT number FROM runs WHERE id = ?)",
                            "DELETE FROM features WHERE run = (SELECT number FROM runs WHERE id = ?)",
                            "DELETE FROM runs WHERE id = ?"}) {
      SQLite::Statement erase(*database_, sql);
      for (const base::Run& run : runs) {
        erase.bind(1, run.id);
        erase.exec();
        erase.reset();
      }
    }
    transaction.commit();
    const auto pragma = [&](const char* sql) { return database_->execAndGet(sql).getInt64(); };
    // Without room for the copy, the free pages stay for later runs.
    if (std::ranges::any_of(runs, shows_mask) ||
        pragma("PRAGMA freelist_count") * pages_for_a_free_one > pragma("PRAGMA page_count"))
      database_->tryExec("VACUUM");
  });
}

std::vector<base::Run> Store::running() const {
  const std::vector<fs::path> ended = folders_to_take_in(folder_);
  std::vector<base::Run> jobs;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder_ / store_paths::running, absent)) {
    try {
      if (std::ranges::count(ended, entry.path()) == 0) jobs.push_back(read_run_file(entry).run);
    } catch (const base::Error&) {
      continue;  // It is just starting, or has just ended.
    }
  }
  return jobs;
}

}  // namespace perfcast::collector
