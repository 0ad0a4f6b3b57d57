// The studies in a store as wholes: finding, removing and merging their folders.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "collector/store/store.h"

namespace perfcast::study {

struct StoredStudy {
  std::filesystem::path folder;
  std::string app;
  std::string machine;
};

// Those with a trial, also the ones that --fresh has set aside.
std::vector<StoredStudy> stored_studies(const std::filesystem::path& store,
                                        const collector::Selection& selection);

// Throws Error while a command drives it, or a batch job may still carry out one of its trials.
void check_idle(const StoredStudy& study);

// It is whole or gone at any moment. Throws Error.
void remove_study(const StoredStudy& study);

// Copies the finished trials that `store` lacks. A study whose trials differ is set aside under another name.
// Throws Error.
collector::Merged merge_studies(const std::filesystem::path& other, const std::filesystem::path& store,
                                bool dry_run);

}  // namespace perfcast::study
