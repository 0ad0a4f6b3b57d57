// Turns SQLite's errors into ours, for the files that make up Store.
#pragma once

#include <SQLiteCpp/SQLiteCpp.h>

#include "collector/store/store.h"

namespace perfcast::collector {

// Another command has the store now. What this one had not committed is undone.
struct TakenOver : base::Error {
  using Error::Error;
};

template <typename Work>
auto Store::guarded(Work work) const {
  try {
    return work();
  } catch (const std::exception&) {
    rethrow();
  }
}

}  // namespace perfcast::collector
