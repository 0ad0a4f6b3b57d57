#include "collector/store/store.h"

#include <SQLiteCpp/VariadicBind.h>
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "collector/command/secrets.h"
#include "collector/store/errors.h"

namespace perfcast::collector {
namespace {

using SQLite::Statement;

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

base::Params params_in(const SQLite::Column& column) {
  auto texts = plain_texts_in(column.getText());
  if (!texts || texts->size() % 2 != 0) return json_in(column);
  base::Params params;
  for (size_t i = 0; i < texts->size(); i += 2)
    params.emplace_hint(params.end(), std::move((*texts)[i]), std::move((*texts)[i + 1]));
  return params;
}

std::vector<base::Run> read_runs(Statement& query) {
  std::vector<base::Run> runs;
  while (query.executeStep()) {
    const auto text = [&](int column) { return query.getColumn(column).getString(); };
    const auto seconds = query.isColumnNull(4) ? std::nullopt : std::optional(query.getColumn(4).getDouble());
    runs.push_back({text(0), text(1), text(2), base::status_named(text(3)), seconds,
                    query.getColumn(5).getDouble(), params_in(query.getColumn(6)),
                    words_in(query.getColumn(7))});
    mask_secrets(runs.back());  // Older versions stored them.
  }
  return runs;
}

std::vector<base::Run> select_runs(const SQLite::Database& database, const Selection& selection,
                                   const char* order) {
  Statement query(database, std::string(run_columns) + selected + order);
  if (selection.app) query.bind(1, *selection.app);
  if (selection.machine) query.bind(2, *selection.machine);
  return read_runs(query);
}

std::vector<std::string> select_texts(const SQLite::Database& database, const char* sql,
                                      const auto&... values) {
  Statement query(database, sql);
  SQLite::bind(query, values...);
  std::vector<std::string> texts;
  while (query.executeStep()) texts.push_back(query.getColumn(0).getString());
  return texts;
}

trace::Kind kind_named(const std::string& name) {
  return static_cast<trace::Kind>(std::ranges::find(trace::kind_names, name) - std::begin(trace::kind_names));
}

}  // namespace

std::vector<base::Run> Store::runs(const Selection& selection) const {
  return guarded([&] { return select_runs(*database_, selection, "ORDER BY started, number"); });
}

std::optional<base::Run> Store::latest(const Selection& selection) const {
  const auto runs = guarded(
      [&] { return select_runs(*database_, selection, "ORDER BY started DESC, number DESC LIMIT 1"); });
  return runs.empty() ? std::nullopt : std::optional(runs.front());
}

base::Run Store::find(const std::string& id) const {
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
  return guarded([&] { return select_texts(*database_, "SELECT DISTINCT app FROM runs ORDER BY app"); });
}

std::string Store::machine_of(const std::string& app, const std::optional<std::string>& named) const {
  const auto machines = guarded([&] {
    return select_texts(*database_, "SELECT DISTINCT machine FROM runs WHERE app = ? ORDER BY machine", app);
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

Profile Store::profile(const base::Run& run) const {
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

std::vector<std::string> Store::traces(const base::Run& run) const {
  return guarded([&] {
    return select_texts(
        *database_, "SELECT bytes FROM traces JOIN runs ON run = number WHERE id = ? ORDER BY traces.rowid",
        run.id);
  });
}

Timeline Store::timeline(const base::Run& run) const {
  Timeline timeline{run.started};
  for (const std::string& bytes : traces(run)) add_trace(timeline, bytes);
  return timeline;
}

}  // namespace perfcast::collector
