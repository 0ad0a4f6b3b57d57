// A run's own folder in the store: the only place that a job writes to.
//
//   running/ID/   while the job runs: run.json and one trace for each process
//   incoming/ID/  the same, published by a rename, until a reading command takes it into the database
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "collector/run.h"

namespace perfcast::collector {

struct RunFile {
  Run run;
  std::map<std::string, double> usage;  // as in Ending
};

// Makes the folder, with a run.json that says "killed" until publish() says otherwise. Throws Error.
std::filesystem::path open_run_folder(const std::filesystem::path& store, const Run& run);

// Shows other nodes that the run's owner is still there.
void keep_alive(const std::filesystem::path& folder);

// Throws Error.
void publish(const std::filesystem::path& folder, const RunFile& file);

// The published folders, and those whose owner has died.
std::vector<std::filesystem::path> folders_to_take_in(const std::filesystem::path& store);

// Throws Error.
RunFile read_run_file(const std::filesystem::path& folder);

}  // namespace perfcast::collector
