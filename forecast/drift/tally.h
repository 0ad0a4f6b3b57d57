// Keeps count of how new runs fare against the store's model, without the database.
//
// Each check is an empty file in models/APP/MACHINE.checks/, and all that it says is in its name. Many jobs
// may end at once on a network file system, where they could not safely append to one file.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/error.h"
#include "forecast/drift/drift.h"

namespace perfcast::forecast {

// Checks the run that `perfcast run` has just published, if its app has a model on its machine, and warns of
// a drift. Never throws, and says nothing of its own faults.
void watch_run(const std::filesystem::path& store, const base::Run& run, const base::Warn& warn) noexcept;

// The same for the runs that an import or a study has added since the model was trained. Where there is a
// model it opens the database, which must be closed.
void watch_new_runs(const std::filesystem::path& store, const std::string& app, const std::string& machine,
                    const base::Warn& warn) noexcept;

// None also where the model is not the one that the store's runs were checked against.
std::optional<Drift> find_drift(const std::filesystem::path& store, const models::Model& model, Part part);

// A sentence, with the next step.
std::string describe_drift(const models::Model& model, Part part, const Drift& drift);

}  // namespace perfcast::forecast
