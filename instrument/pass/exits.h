// The tests by which a loop ends.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>

namespace perfcast::pass {

// With && and || split, with the tests that set a flag in its place, and without the checks that end the
// program.
struct ExitTests {
  llvm::SmallVector<llvm::CmpInst*> comparisons;  // the first few, in source order
  size_t flags = 0;                               // tests of a flag or of a call's result
};

ExitTests exit_tests(const llvm::Loop& loop, const llvm::LoopInfo& loops, llvm::ScalarEvolution& evolution);

}  // namespace perfcast::pass
