#include "forecast/scale/stored_scans.h"

#include <fmt/core.h>

#include <algorithm>

#include "collector/store/folder.h"
#include "collector/store/paths.h"
#include "forecast/history/records.h"
#include "forecast/shelf/model_shelf.h"

namespace perfcast::forecast {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

json stored_form(const ScannedCount& count) {
  json stored = {{"ranks", count.ranks},
                 {"cores", count.cores},
                 {"basis", count.basis},
                 {"crowded", count.is_crowded},
                 {"time", {count.time.seconds, count.time.low, count.time.high, count.time.limit}},
                 {"probe_seconds", count.probe_seconds},
                 {"notes", count.notes}};
  if (count.memory) stored["memory"] = {count.memory->bytes, count.memory->limit};
  return stored;
}

Scan scan_from(const json& stored) {
  Scan scan{stored.at("app"), stored.at("machine"), stored.at("command"), stored.at("started"),
            stored.at("confidence")};
  if (stored.contains("deadline")) scan.deadline = stored.at("deadline");
  for (const json& one : stored.at("counts")) {
    const json& time = one.at("time");
    ScannedCount& count =
        scan.counts.emplace_back(ScannedCount{.ranks = one.at("ranks"),
                                              .cores = one.at("cores"),
                                              .basis = one.at("basis"),
                                              .time = {time.at(0), time.at(1), time.at(2), time.at(3)},
                                              .is_crowded = one.at("crowded"),
                                              .probe_seconds = one.at("probe_seconds"),
                                              .notes = one.at("notes")});
    if (one.contains("memory")) count.memory = {one.at("memory").at(0), one.at("memory").at(1)};
  }
  return scan;
}

std::vector<HistoryRecord> scans_of(const fs::path& store, const collector::Selection& selection) {
  std::vector<HistoryRecord> records;
  for (const fs::path& folder : folders_in(store)) {
    if (folder.parent_path().filename() == plain_file_name(selection.app.value()) &&
        (!selection.machine || folder.filename() == plain_file_name(*selection.machine)))
      std::ranges::copy(records_in(folder, scan_records), std::back_inserter(records));
  }
  std::ranges::sort(records, std::greater(), &HistoryRecord::started);
  return records;
}

}  // namespace

void keep_scan(const Scan& scan, const fs::path& store) {
  json stored = {{"app", scan.app},         {"machine", scan.machine},       {"command", scan.command},
                 {"started", scan.started}, {"confidence", scan.confidence}, {"counts", json::array()}};
  if (scan.deadline) stored["deadline"] = *scan.deadline;
  for (const ScannedCount& count : scan.counts) stored["counts"].push_back(stored_form(count));
  const fs::path folder =
      store / collector::store_paths::history / plain_file_name(scan.app) / plain_file_name(scan.machine);
  std::error_code failure = collector::make_store(store);
  if (!failure) fs::create_directories(folder, failure);
  if (failure) throw base::Error(fmt::format("cannot make {}: {}", folder.string(), failure.message()));
  add_record(folder, scan_records,
             {.started = scan.started, .key = checksum_of(scan.command), .run = base::new_run_id()}, stored);
}

std::vector<fs::path> scan_files(const fs::path& store, const collector::Selection& selection) {
  std::vector<fs::path> files;
  for (const HistoryRecord& record : scans_of(store, selection)) files.push_back(record.file);
  return files;
}

void remove_scan(const fs::path& file) {
  std::error_code failure;
  fs::remove(file, failure);
  if (failure) throw base::Error(fmt::format("cannot remove {}: {}", file.string(), failure.message()));
  std::error_code still_in_use;
  if (fs::remove(file.parent_path(), still_in_use))
    fs::remove(file.parent_path().parent_path(), still_in_use);
}

std::optional<Scan> latest_scan(const fs::path& store, const collector::Selection& selection) {
  for (const HistoryRecord& record : scans_of(store, selection)) {
    try {
      return scan_from(record.content());
    } catch (const std::exception&) {
      continue;
    }
  }
  return std::nullopt;
}

}  // namespace perfcast::forecast
