// Chooses sites in Flang's code, which has no names for blocks or values and does not mark the source's
// loops.
#pragma once

#include <llvm/Analysis/LoopInfo.h>

#include "instrument/pass/choose.h"

namespace perfcast::pass {

bool is_fortran(const llvm::Function& function);

// Its `do` loops, and the numbers that it reads into variables.
void choose_in_fortran(llvm::Function& function, const llvm::LoopInfo& loops, Naming& naming, Sites& sites,
                       std::vector<ChosenMarker>& choices);

}  // namespace perfcast::pass
