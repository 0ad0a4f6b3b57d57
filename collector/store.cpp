#include "collector/store.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "collector/schema.h"
#include "collector/store_errors.h"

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

// A stored list's texts, or an object's keys and values in turn. Nothing where one has an escape. The parser
// would take half the time of listing many runs.
std::optional<std::vector<std::string>> plain_texts_in(std::string_view json) {
  if (json.find('\\') != std::string_view::npos) return std::nullopt;
  std::vector<std::string> texts;
  texts.reserve(std::ranges::count(json, '"') / 2);
  for (size_t open = json.find('"'); open != std::string_view::npos;) {
    const size_t close = json.find('"', open + 1);
    if (close == std::string_view::npos) return std::nullopt;
    texts.emplace_back(json.substr(open + 1, close - open - 1));
    open = json.find('"', close + 1);
  }
  return texts;
}

std::vector<std::string> words_in(const SQLite::Column& column) {
  if (auto texts = plain_texts_in(column.getText())) return std::move(*texts);
  return json_in(column);
}

Params params_in(const SQLite::Column& column) {
  auto texts = plain_texts_in(column.getText());
  if (!texts || texts->size() % 2 != 0) return json_in(column);
  Params params;
  for (size_t i = 0; i < texts->size(); i += 2)
    params.emplace_hint(params.end(), std::move((*texts)[i]), std::move((*texts)[i + 1]));
  return params;
}

std::vector<Run> read_runs(Statement& query) {
  std::vector<Run> runs;
  while (query.executeStep()) {
    const auto text = [&](int column) { return query.getColumn(column).getString(); };
    const auto seconds = query.isColumnNull(4) ? std::nullopt : std::optional(query.getColumn(4).getDouble());
    runs.push_back({text(0), text(1), text(2), status_named(text(3)), seconds, query.getColumn(5).getDouble(),
                    params_in(query.getColumn(6)), words_in(query.getColumn(7))});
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

void rethrow_for_store(const fs::path& folder) {
  const std::string path = folder / database_file;
  try {
    throw;
  } catch (const SQLite::Exception& fault) {
    if (fault.getExtendedErrorCode() == SQLITE_READONLY_ROLLBACK) {
      throw base::Error(path + " has a change to undo, from a command that was killed",
                        "someone who can write there mends it with: perfcast runs --store " +
                            base::shell_word(folder.string()));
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

Store::Store(const fs::path& folder, const base::Warn& warn, Access access) : folder_(folder) {
  if (fs::exists(folder)) {
    if (!fs::is_directory(folder))
      throw base::BadInput(folder.string() + " is not a folder", "--store names the store's folder");
    lock_.emplace(folder / "lock");
  }
  guarded([&] { open(access); });
  if (access == Access::full) take_in(warn);
}

Store::~Store() = default;

void Store::open(Access access) {
  const fs::path path = folder_ / database_file;
  const bool writable = access == Access::full && lock_ && !lock_->failure();
  if (writable || fs::exists(path)) {
    // "unix-none" makes no use of file locks, which ours replaces.
    database_ = std::make_unique<SQLite::Database>(
        path.string(),
        SQLite::OPEN_NOMUTEX |
            (writable ? SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE : SQLite::OPEN_READONLY),
        0, "unix-none");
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

std::vector<std::string> Store::traces(const Run& run) const {
  return guarded([&] {
    Statement query(*database_,
                    "SELECT bytes FROM traces JOIN runs ON run = number WHERE id = ? ORDER BY traces.rowid");
    query.bind(1, run.id);
    return read_texts(query);
  });
}

Timeline Store::timeline(const Run& run) const {
  Timeline timeline{run.started};
  for (const std::string& bytes : traces(run)) add_trace(timeline, bytes);
  return timeline;
}

}  // namespace perfcast::collector
