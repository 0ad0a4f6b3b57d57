// Lets a thread pass over the chunks that OpenMP hands it, where a schedule has many.
#pragma once

#include <llvm/IR/PassManager.h>

#include "instrument/pass/choose.h"
#include "instrument/pass/skip/table.h"

namespace perfcast::pass {

// For unoptimised code, once its markers are in. It notes which of the chosen loops OpenMP shares out.
void insert_chunk_checks(llvm::ArrayRef<ChosenMarker> choices, SkipTable& table);

}  // namespace perfcast::pass
