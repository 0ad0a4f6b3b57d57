// What an optimised loop is like, which decides how it can be counted.
#pragma once

namespace llvm {
class BasicBlock;
class Function;
class Instruction;
class Loop;
class ScalarEvolution;
}  // namespace llvm

namespace perfcast::pass {

// A call that the optimiser has left, other than one of the maths library.
bool is_real_call(const llvm::Instruction& instruction);

// Of C, C++'s streams, Fortran or MPI.
bool is_output_call(const llvm::Function& callee);

// By a call that does not return, as of exit() or of what throws.
bool ends_program(const llvm::BasicBlock& block);

// Only its markers keep it: the optimiser has moved or dropped all its work.
bool is_idle(const llvm::Loop& loop);

// It calls a function, other than one of the maths library, or touches volatile memory: it will not
// be vectorised, and a count in memory is small beside it.
bool is_heavy(const llvm::Loop& loop);

// It may end by an exception, longjmp, exit or a signal, so its counts cannot wait for its exits.
bool may_be_abandoned(const llvm::Loop& loop);

// It could be the program's main loop, so its iterations are timed.
bool may_be_main(const llvm::Loop& loop, llvm::ScalarEvolution& evolution);

}  // namespace perfcast::pass
