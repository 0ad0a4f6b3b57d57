// Finds the numbers that a program computes from a clock. They follow its run time, and do not cause it.
#pragma once

#include <llvm/ADT/DenseSet.h>

#include <utility>
#include <vector>

namespace llvm {
class Function;
class Instruction;
class Value;
}  // namespace llvm

namespace perfcast::pass {

// For unoptimised code. It follows arithmetic, variables, fields and results, whatever the order of the
// statements, but no argument into a function: one max() may serve timers and sizes.
class Clocks {
 public:
  explicit Clocks(const std::vector<llvm::Function*>& functions);

  // Whether the variable at this address ever holds such a number.
  bool reach(const llvm::Value& address) const;

 private:
  // A variable, or the type of a struct, and an offset in it.
  using Cell = std::pair<const void*, int64_t>;

  static Cell cell_at(const llvm::Value& address);
  bool gives_time(const llvm::Instruction& instruction) const;
  void follow(const llvm::Instruction& instruction);

  llvm::DenseSet<const llvm::Value*> values_;  // and the functions that return one
  llvm::DenseSet<Cell> cells_;
};

}  // namespace perfcast::pass
