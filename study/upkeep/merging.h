// Merging stores: adding another's runs, models and studies to this one.
#pragma once

#include <filesystem>
#include <string>

#include "base/error.h"
#include "collector/store/store.h"

namespace perfcast::study {

struct MergeOptions {
  std::filesystem::path store;
  std::string other;  // which stays as it is
  bool dry_run = false;
};

struct MergedStores {
  collector::Merged runs;
  collector::Merged models;
  collector::Merged studies;
  size_t running = 0;  // of the other's jobs, which a later merge would add
};

// Throws Error.
MergedStores merge_stores(const MergeOptions& options, const base::Warn& warn);

}  // namespace perfcast::study
