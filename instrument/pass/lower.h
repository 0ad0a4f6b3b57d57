// The pass's second half: turns the markers that survived simplification into code.
#pragma once

#include <llvm/IR/PassManager.h>

#include "instrument/pass/sites.h"
#include "instrument/pass/skip/table.h"

namespace perfcast::pass {

void lower_markers(llvm::Module& module, llvm::FunctionAnalysisManager& analyses, Sites& sites,
                   SkipTable& skips, uint64_t fingerprint);

}  // namespace perfcast::pass
