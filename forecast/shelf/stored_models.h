// The models in a store as files: adding, finding, removing and merging them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "collector/store/store.h"
#include "models/model.h"

namespace perfcast::forecast {

// Throws Error.
void shelve_model(const models::Model& model, const std::filesystem::path& store);

// In the order of their paths.
std::vector<std::filesystem::path> stored_models(const std::filesystem::path& store,
                                                 const collector::Selection& selection);

// With its checks, and the versions that merges have set aside. Throws Error.
void remove_model(const std::filesystem::path& file);

// So that a deleted run no longer counts towards a drift.
void forget_checks(const std::filesystem::path& store, const std::vector<base::Run>& runs);

// Where both stores have a model, this store's stays in use, and the other is set aside. Throws Error.
collector::Merged merge_models(const std::filesystem::path& other, const std::filesystem::path& store,
                               bool dry_run);

}  // namespace perfcast::forecast
