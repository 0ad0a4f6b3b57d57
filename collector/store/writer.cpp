#include "collector/store/writer.h"

#include <SQLiteCpp/VariadicBind.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/json.h"
#include "collector/profile/traces.h"
#include "collector/store/run_folder.h"

namespace perfcast::collector {

WholeRun read_whole_run(const std::filesystem::path& run_folder) {
  const auto [run, usage, outlook, owner, steps] = read_run_file(run_folder);
  WholeRun whole{run, read_profile(run_folder, usage, run.status == base::Status::ok)};
  add_steps(steps, whole.profile);
  // Its owner was killed.
  if (run.seconds == 0)
    whole.run.seconds = std::max(whole.profile.last_seen - run.started, seconds_reached(run_folder));
  for (const auto& file : sample_trace_files(run_folder)) whole.traces.push_back(base::read_file(file));
  return whole;
}

StoreWriter::StoreWriter(SQLite::Database& database)
    : database_(database),
      transaction_(database),
      find_(database, "SELECT 1 FROM runs WHERE id = ?"),
      add_run_(database, "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"),
      add_feature_(database, "INSERT INTO features VALUES (?, ?, ?, ?, ?, ?, ?, ?)"),
      add_trace_(database, "INSERT INTO traces VALUES (?, ?)") {}

bool StoreWriter::has(const std::string& id) {
  find_.bind(1, id);
  const bool found = find_.executeStep();
  find_.reset();
  return found;
}

void StoreWriter::correct(const base::Run& ended) {
  SQLite::Statement update(
      database_,
      "UPDATE runs SET status = ?1, seconds = ?2 WHERE id = ?3 AND status = 'killed' AND "
      "(status != ?1 OR seconds < ?2)");
  SQLite::bind(update, std::string(base::name_of(ended.status)), ended.seconds.value_or(0), ended.id);
  update.exec();
}

void StoreWriter::add(const base::Run& run, const Profile& profile, const std::vector<std::string>& traces) {
  const auto insert = [](SQLite::Statement& row) {
    row.exec();
    row.reset();
  };
  SQLite::bind(add_run_, run.id, run.app, run.machine, std::string(base::name_of(run.status)),
               run.seconds.value_or(0), run.started, base::json_text(run.params),
               base::json_text(run.command), profile.ranks, base::json_text(profile.notes));
  if (!run.seconds) add_run_.bind(5);
  insert(add_run_);
  const int64_t number = database_.getLastInsertRowid();
  for (const Feature& feature : profile.features) {
    SQLite::bind(add_feature_, number, feature.name, trace::kind_names[static_cast<size_t>(feature.kind)],
                 feature.file, feature.line, feature.min, feature.max, feature.sum);
    insert(add_feature_);
  }
  for (const std::string& bytes : traces) {
    add_trace_.bind(1, number);
    add_trace_.bindNoCopy(2, static_cast<const void*>(bytes.data()), static_cast<int>(bytes.size()));
    insert(add_trace_);
  }
}

}  // namespace perfcast::collector
