// Writes a function's outline, as instrument/trace/outline_format.h describes it, from unoptimised code.
#pragma once

#include <llvm/IR/PassManager.h>

#include <string>

#include "instrument/pass/choose.h"

namespace perfcast::pass {

// `loops` are the choices for the function's own. Empty if it has neither a loop nor a call.
std::string outline_of(llvm::Function& function, llvm::FunctionAnalysisManager& analyses,
                       llvm::ArrayRef<ChosenMarker> loops, const Sites& sites);

std::string outline_entry(char letter, llvm::ArrayRef<uint64_t> numbers,
                          llvm::ArrayRef<llvm::StringRef> texts = {});

}  // namespace perfcast::pass
