// The pass's second half: turns the markers that survived simplification into code.
#pragma once

#include <llvm/IR/PassManager.h>

#include "instrument/pass/sites.h"

namespace perfcast::pass {

void lower_markers(llvm::Module& module, llvm::FunctionAnalysisManager& analyses, Sites& sites,
                   uint64_t fingerprint);

}  // namespace perfcast::pass
