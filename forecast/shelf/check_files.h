// The folder beside a store's model, in which each new run leaves a file on how it fared against it.
#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "models/model.h"

namespace perfcast::forecast {

std::filesystem::path checks_folder(const std::filesystem::path& store, const models::Model& model);

// Tells a model from the one before it, also in a file that was copied.
std::string fingerprint(const models::Regression& regression);

// Those that begin so. They sort oldest first, within one model.
std::set<std::string> check_names(const std::filesystem::path& folder, const std::string& prefix);

// Of the files whose names begin with `kind`, removes all but the latest of those that begin with `own`.
void keep_latest_checks(const std::filesystem::path& folder, const std::string& kind, const std::string& own,
                        size_t most);

}  // namespace perfcast::forecast
