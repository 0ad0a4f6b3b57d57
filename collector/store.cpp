#include "collector/store.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "collector/run_folder.h"
#include "collector/schema.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;
using SQLite::Statement;

constexpr int store_version = 1;
constexpr const char* database_file = "runs.db";
constexpr const char* run_columns =
    "SELECT id, app, machine, status, seconds, started, params, command FROM runs ";
constexpr const char* selected = "WHERE (?1 IS NULL OR app = ?1) AND (?2 IS NULL OR machine = ?2) ";

nlohmann::json json_in(const SQLite::Column& column) { return nlohmann::json::parse(column.getText()); }

std::vector<Run> read_runs(Statement& query) {
  std::vector<Run> runs;
  while (query.executeStep()) {
    const auto text = [&](int column) { return query.getColumn(column).getString(); };
    const auto seconds = query.isColumnNull(4) ? std::nullopt : std::optional(query.getColumn(4).getDouble());
    runs.push_back({text(0), text(1), text(2), status_named(text(3)), seconds, query.getColumn(5).getDouble(),
                    json_in(query.getColumn(6)), json_in(query.getColumn(7))});
  }
  return runs;
}

std::vector<Run> select_runs(const SQLite::Database& database, const Selection& selection,
                             const char* order) {
  Statement query(database, std::string(run_columns) + selected + order);
  if (selection.app) query.bind(1, *selection.app);
  if (selection.machine) query.bind(2, *selection.machine);
  return read_runs(query);
}

std::vector<std::string> read_texts(Statement& query) {
  std::vector<std::string> texts;
  while (query.executeStep()) texts.push_back(query.getColumn(0).getString());
  return texts;
}

trace::Kind kind_named(const std::string& name) {
  return static_cast<trace::Kind>(std::ranges::find(trace::kind_names, name) - std::begin(trace::kind_names));
}

}  // namespace

// Turns SQLite's errors into ours.
template <typename Work>
auto Store::guarded(Work work) const {
  const std::string path = folder_ / database_file;
  try {
    return work();
  } catch (const SQLite::Exception& fault) {
    const int code = fault.getErrorCode();
    const bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
    throw base::Error(fmt::format("{}: {}", path, fault.what()),
                      damaged ? "restore it from a copy, or salvage it with sqlite3's .recover"
                              : "check the disk's space, your quota and the store's permissions");
  } catch (const nlohmann::json::exception&) {
    throw base::Error(path + " holds a damaged run", "restore it from a copy");
  }
}

Store::Store(const fs::path& folder, const base::Warn& warn) : folder_(folder) {
  if (fs::exists(folder)) {
    if (!fs::is_directory(folder))
      throw base::BadInput(folder.string() + " is not a folder", "--store names the store's folder");
    lock_.emplace(folder / "lock");
  }
  guarded([&] { open(); });
  take_in(warn);
}

Store::~Store() = default;

void Store::open() {
  const fs::path path = folder_ / database_file;
  const bool writable = lock_ && !lock_->failure();
  if (writable || fs::exists(path)) {
    // "unix-none" makes no use of file locks, which ours replaces.
    database_ = std::make_unique<SQLite::Database>(
        path.string(), writable ? SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE : SQLite::OPEN_READONLY, 0,
        "unix-none");
    const int version = database_->execAndGet("PRAGMA user_version").getInt();
    if (version > store_version) {
      throw base::Error(fmt::format("{} has store format {}, and this Perfcast reads up to {}", path.string(),
                                    version, store_version),
                        "use a newer Perfcast");
    }
    if (version > 0) return;
  }
  if (!writable) database_ = std::make_unique<SQLite::Database>(":memory:", SQLite::OPEN_READWRITE);
  SQLite::Transaction transaction(*database_);
  database_->exec(schema);
  transaction.commit();
}

void Store::take_in(const base::Warn& warn) {
  const std::vector<fs::path> folders = folders_to_take_in(folder_);
  if (folders.empty()) return;
  if (lock_->failure()) {
    warn(fmt::format("cannot write to {}: {}; {} new runs wait there", folder_.string(),
                     lock_->failure().message(), folders.size()));
    return;
  }
  for (const fs::path& folder : folders) {
    try {
      guarded([&] { take_in(folder, warn); });
    } catch (const base::Error& fault) {
      warn(fmt::format("{}; the run waits in {}", fault.what(), folder.string()));
    }
  }
}

// A kill at any point leaves the run in its folder, in the database or in both, and its id keeps it single.
void Store::take_in(const fs::path& run_folder, const base::Warn& warn) {
  Statement known(*database_, "SELECT 1 FROM runs WHERE id = ?");
  known.bind(1, run_folder.filename().string());
  if (!known.executeStep()) {
    auto [run, usage] = read_run_file(run_folder);
    const Profile profile = read_profile(run_folder, usage, run.status == Status::ok);
    if (run.seconds == 0)
      run.seconds = std::max(profile.last_seen - run.started, 0.0);  // Its owner was killed.
    SQLite::Transaction transaction(*database_);
    const int64_t number = insert(run, profile);
    for (const fs::path& file : sample_trace_files(run_folder)) {
      const std::string bytes = base::read_file(file);
      Statement add(*database_, "INSERT INTO traces VALUES (?, ?)");
      add.bind(1, number);
      add.bindNoCopy(2, static_cast<const void*>(bytes.data()), static_cast<int>(bytes.size()));
      add.exec();
    }
    transaction.commit();
    if (run.status == Status::ok) {
      for (const std::string& note : profile.notes) warn(fmt::format("run {}: {}", run.id, note));
    }
  }
  std::error_code ignored;
  fs::remove_all(run_folder, ignored);
}

int64_t Store::insert(const Run& run, const Profile& profile) {
  Statement row(*database_, "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
  row.bind(1, run.id);
  row.bind(2, run.app);
  row.bind(3, run.machine);
  row.bind(4, std::string(name_of(run.status)));
  if (run.seconds) row.bind(5, *run.seconds);
  row.bind(6, run.started);
  row.bind(7, json_text(run.params));
  row.bind(8, json_text(run.command));
  row.bind(9, profile.ranks);
  row.bind(10, json_text(profile.notes));
  row.exec();
  const int64_t number = database_->getLastInsertRowid();
  if (profile.features.empty()) return number;
  Statement add(*database_, "INSERT INTO features VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
  for (const Feature& feature : profile.features) {
    add.bind(1, number);
    add.bind(2, feature.name);
    add.bind(3, trace::kind_names[static_cast<size_t>(feature.kind)]);
    add.bind(4, feature.file);
    add.bind(5, feature.line);
    add.bind(6, feature.min);
    add.bind(7, feature.max);
    add.bind(8, feature.sum);
    add.exec();
    add.reset();
  }
  return number;
}

void Store::add(const std::vector<Run>& runs) {
  const std::error_code failure =
      lock_ ? lock_->failure() : make_error_code(std::errc::no_such_file_or_directory);
  if (failure) throw base::Error(fmt::format("cannot write to {}: {}", folder_.string(), failure.message()));
  guarded([&] {
    SQLite::Transaction transaction(*database_);
    for (const Run& run : runs) insert(run, {});
    transaction.commit();
  });
}

std::vector<Run> Store::runs(const Selection& selection) const {
  return guarded([&] { return select_runs(*database_, selection, "ORDER BY started, number"); });
}

std::optional<Run> Store::latest(const Selection& selection) const {
  const auto runs = guarded(
      [&] { return select_runs(*database_, selection, "ORDER BY started DESC, number DESC LIMIT 1"); });
  return runs.empty() ? std::nullopt : std::optional(runs.front());
}

Run Store::find(const std::string& id) const {
  const auto runs = guarded([&] {
    Statement query(*database_, std::string(run_columns) + "WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2");
    query.bind(1, id);
    return read_runs(query);
  });
  if (runs.empty())
    throw base::BadInput(fmt::format("{} has no run {}", folder_.string(), id),
                         "list the runs with: perfcast runs");
  if (runs.size() > 1)
    throw base::BadInput(fmt::format("several runs start with {}", id), "give more of the id");
  return runs.front();
}

std::vector<std::string> Store::apps() const {
  return guarded([&] {
    Statement query(*database_, "SELECT DISTINCT app FROM runs ORDER BY app");
    return read_texts(query);
  });
}

std::string Store::machine_of(const std::string& app, const std::optional<std::string>& named) const {
  const auto machines = guarded([&] {
    Statement query(*database_, "SELECT DISTINCT machine FROM runs WHERE app = ? ORDER BY machine");
    query.bind(1, app);
    return read_texts(query);
  });
  if (machines.empty()) {
    const auto others = apps();
    throw base::BadInput(fmt::format("{} has no runs of {}", folder_.string(), app),
                         others.empty()
                             ? fmt::format("record some with: perfcast run --app {} -- COMMAND", app)
                             : fmt::format("its apps are: {}", fmt::join(others, ", ")));
  }
  if (named ? std::ranges::count(machines, *named) > 0 : machines.size() == 1)
    return named.value_or(machines.front());
  throw base::BadInput(named ? fmt::format("{} has no runs on {}", app, *named)
                             : fmt::format("{} has runs on several machines", app),
                       fmt::format("choose one with --machine: {}", fmt::join(machines, ", ")));
}

Profile Store::profile(const Run& run) const {
  return guarded([&] {
    Statement row(*database_, "SELECT number, ranks, notes FROM runs WHERE id = ?");
    row.bind(1, run.id);
    row.executeStep();
    Profile profile{.ranks = row.getColumn(1).getInt(), .notes = json_in(row.getColumn(2))};
    Statement query(
        *database_,
        "SELECT name, kind, file, line, min, max, sum FROM features WHERE run = ? ORDER BY rowid");
    query.bind(1, row.getColumn(0).getInt64());
    while (query.executeStep()) {
      const auto column = [&](int index) { return query.getColumn(index); };
      profile.features.push_back({column(0).getString(), kind_named(column(1).getString()),
                                  column(2).getString(), column(3).getUInt(), column(4).getDouble(),
                                  column(5).getDouble(), column(6).getDouble()});
    }
    return profile;
  });
}

std::map<std::string, int> Store::ranks(const Selection& selection) const {
  return guarded([&] {
    Statement query(*database_, std::string("SELECT id, ranks FROM runs ") + selected);
    if (selection.app) query.bind(1, *selection.app);
    if (selection.machine) query.bind(2, *selection.machine);
    std::map<std::string, int> counts;
    while (query.executeStep()) counts[query.getColumn(0).getString()] = query.getColumn(1).getInt();
    return counts;
  });
}

Timeline Store::timeline(const Run& run) const {
  return guarded([&] {
    Statement query(*database_,
                    "SELECT bytes FROM traces JOIN runs ON run = number WHERE id = ? ORDER BY traces.rowid");
    query.bind(1, run.id);
    Timeline timeline{run.started};
    for (const std::string& bytes : read_texts(query)) add_trace(timeline, bytes);
    return timeline;
  });
}

}  // namespace perfcast::collector
