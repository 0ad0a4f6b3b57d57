// Finds the comparisons by which a running total sets off work, such as `step == warm_up` or `t >=
// next_output`.
#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <vector>

#include "instrument/pass/sites.h"

namespace perfcast::pass {

// For unoptimised code.
class Triggers {
 public:
  explicit Triggers(const std::vector<llvm::Function*>& functions);

  // Where the code around it makes no call, only a branch that does counts.
  bool contains(const llvm::Instruction& test, const llvm::Loop* loop, bool is_among_calls,
                const llvm::DominatorTree& dominators) const;

 private:
  // A variable, or a field's type of struct and its number.
  using Variable = std::pair<const void*, const void*>;

  static Variable variable_at(const llvm::Value* address);
  // `is_fresh` tells a variable that has been given a constant since the test was last made.
  bool is_total(const llvm::Value* value, llvm::function_ref<bool(const llvm::Value*)> is_fresh,
                int depth = 3) const;

  llvm::DenseSet<Variable> totals_;  // Something is added to these.
};

// Whether it compares two floating-point numbers to choose its function's result, as `converged()` does. Only
// in a function that has work of its own, beside which the record costs nothing.
bool decides_result(const llvm::Instruction& test, const llvm::LoopInfo& loops);
// Counts it, and records its sides as those of an exit.
void mark_tolerance(llvm::Instruction& test, SiteId site, Sites& sites);

// Records both of its sides.
void mark_trigger(llvm::Instruction& test, SiteId site, Sites& sites);

}  // namespace perfcast::pass
