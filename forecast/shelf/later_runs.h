// Runs that have outlasted a model's interval since it was trained, so that no limit falls below them.
//
// Each is a small file beside the model's checks (drift.h), as predicting needs no database.
#pragma once

#include <filesystem>
#include <span>

#include "base/run.h"
#include "models/model.h"

namespace perfcast::forecast {

// Keeps those of the runs that outlast the model's interval for their parameters. Throws Error.
void note_later_runs(const std::filesystem::path& store, const models::Model& model,
                     std::span<const base::Run> runs);

models::Model with_later_runs(models::Model model, const std::filesystem::path& store);

}  // namespace perfcast::forecast
