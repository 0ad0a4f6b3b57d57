// Finds the tests for work that comes every so many steps, such as `step % interval == 0`.
#pragma once

#include <llvm/IR/InstrTypes.h>

#include <optional>

#include "instrument/pass/sites.h"

namespace perfcast::pass {

// For unoptimised code. Outside a loop that makes calls, a test by a small constant is taken for one of
// parity or the like.
bool tests_a_remainder(const llvm::Instruction& instruction, bool is_in_loop);

// Records the test's dividend, less the remainder that it looks for, and its divisor.
void mark_period(llvm::Instruction& test, SiteId site, Sites& sites);

}  // namespace perfcast::pass
