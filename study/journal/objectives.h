// The objectives that studies have measured of a store's runs. Only their journals hold them.
#pragma once

#include <filesystem>
#include <vector>

#include "base/error.h"
#include "base/run.h"
#include "collector/formats/objectives.h"

namespace perfcast::study {

// Of those runs; without wall time, which each has itself.
collector::RunObjectives objectives_of(const std::vector<base::Run>& runs, const std::filesystem::path& store,
                                       const base::Warn& warn);

}  // namespace perfcast::study
