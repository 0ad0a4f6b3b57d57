// Turns SQLite's errors into ours, for the files that make up Store.
#pragma once

#include <SQLiteCpp/SQLiteCpp.h>

#include "collector/store.h"

namespace perfcast::collector {

// Call it while an exception is being handled. Any other exception passes through.
[[noreturn]] void rethrow_for_store(const std::filesystem::path& folder);

template <typename Work>
auto Store::guarded(Work work) const {
  try {
    return work();
  } catch (const std::exception&) {
    rethrow_for_store(folder_);
  }
}

}  // namespace perfcast::collector
