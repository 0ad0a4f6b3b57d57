// Chooses the variables to record: those of set-up code, where a program learns the size of its work.
#pragma once

#include "instrument/pass/choose.h"

namespace perfcast::pass {

void choose_values(const std::vector<llvm::Function*>& functions, llvm::FunctionAnalysisManager& analyses,
                   Naming& naming, Sites& sites, std::vector<ChosenMarker>& choices);

}  // namespace perfcast::pass
