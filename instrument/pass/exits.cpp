#include "instrument/pass/exits.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/PatternMatch.h>

#include "instrument/pass/counters.h"
#include "instrument/pass/loop_shape.h"
#include "instrument/trace/feature_names.h"

namespace perfcast::pass {
namespace {

using namespace llvm;

// Breaks an exit's condition down into the tests that it is made of, through the flags that they set.
class ConditionSplitter {
 public:
  ConditionSplitter(const Loop& loop, const LoopInfo& loops) : loop_(loop), loops_(loops) {}

  void split(Value* condition, int depth = deepest_condition) {
    using namespace PatternMatch;
    auto* instruction = dyn_cast<Instruction>(condition);
    if (!instruction || !loop_.contains(instruction) || depth <= 0 ||
        !split_.insert({instruction, depth}).second)
      return;
    Value* left = nullptr;
    Value* right = nullptr;
    auto* comparison = dyn_cast<ICmpInst>(condition);
    if (match(condition, m_LogicalOp(m_Value(left), m_Value(right)))) {
      split(left, depth - 1);
      split(right, depth - 1);
    } else if (match(condition, m_CombineOr(m_Not(m_Value(left)),
                                            m_CombineOr(m_ZExt(m_Value(left)), m_Trunc(m_Value(left))))) &&
               is_flag(left, depth)) {
      split(left, depth);
    } else if (comparison && comparison->isEquality() && isa<Constant>(comparison->getOperand(1)) &&
               is_flag(comparison->getOperand(0), depth)) {
      split(comparison->getOperand(0), depth);
    } else if (auto* joined = dyn_cast<PHINode>(condition)) {
      split_joined(*joined, depth);
    } else if (isa<SelectInst, LoadInst>(condition) && is_flag(condition, depth)) {
      split_flag(*instruction, depth);
    } else {
      tests_.insert(instruction);
    }
  }

  ArrayRef<Instruction*> tests() const { return tests_.getArrayRef(); }

 private:
  static constexpr int deepest_condition = 6;

  // A truth value, or a number that the loop sets only to constants or truth values.
  bool is_flag(const Value* value, int depth) {
    if (const auto known = flags_.find({value, depth}); known != flags_.end()) return known->second;
    const bool found = is_set_as_flag(value, depth);
    return flags_[{value, depth}] = found;
  }

  bool is_set_as_flag(const Value* value, int depth) {
    if (value->getType()->isIntegerTy(1) && !isa<LoadInst>(value)) return true;
    if (isa<ConstantInt>(value) || loop_.isLoopInvariant(value)) return isa<ConstantInt>(value);
    const auto all_are_flags = [&](const auto& values) {
      return all_of(values, [&](const Value* one) { return is_flag(one, depth - 1); });
    };
    if (depth == 0 || !value->getType()->isIntegerTy()) return false;
    if (const auto* load = dyn_cast<LoadInst>(value)) {
      const auto stores = stores_to(load->getPointerOperand(), loop_);
      return !stores.empty() &&
             all_are_flags(map_range(stores, [](auto* store) { return store->getOperand(0); }));
    }
    return isa<PHINode, SelectInst, ZExtInst>(value) &&
           (is_carried(value) || all_are_flags(cast<User>(value)->operand_values()));
  }

  // A flag that is set only once keeps its first value from one iteration to the next.
  bool is_carried(const Value* value) const {
    const auto* joined = dyn_cast<PHINode>(value);
    const auto* next = joined && joined->getParent() == loop_.getHeader() && loop_.getLoopLatch()
                           ? joined->getIncomingValueForBlock(loop_.getLoopLatch())
                           : nullptr;
    return isa_and_present<PHINode, SelectInst>(next) &&
           any_of(cast<User>(next)->operands(), [](const Value* one) { return isa<ConstantInt>(one); });
  }

  // A constant arrives from the block that tested for it, or from the one branch behind that test.
  void split_cause(BasicBlock* block, bool may_test_itself, int depth) {
    const auto* branch = dyn_cast<BranchInst>(block->getTerminator());
    if (branch && branch->isConditional() && may_test_itself) {
      if (loops_.getLoopFor(block) == &loop_) split(branch->getCondition(), depth - 1);
    } else if (BasicBlock* before = block->getSinglePredecessor();
               before && loop_.contains(before) && depth > 0) {
      split_cause(before, true, depth - 1);
    }
  }

  // Also unoptimised && and ||.
  void split_joined(PHINode& joined, int depth) {
    for (const Use& side : joined.incoming_values()) {
      BasicBlock* from = joined.getIncomingBlock(side);
      if (!loop_.contains(from)) continue;
      isa<Constant>(side.get()) ? split_cause(from, true, depth) : split(side.get(), depth - 1);
    }
  }

  void split_flag(Instruction& flag, int depth) {
    auto* load = dyn_cast<LoadInst>(&flag);
    if (!load) {
      for (Value* operand : flag.operands()) split(operand, depth - 1);
      return;
    }
    const size_t before = tests_.size();
    for (StoreInst* store : stores_to(load->getPointerOperand(), loop_)) {
      Value* stored = store->getValueOperand();
      isa<Constant>(stored) ? split_cause(store->getParent(), false, depth) : split(stored, depth - 1);
    }
    // Other code may set it too.
    if (tests_.size() == before || !isa<AllocaInst>(load->getPointerOperand())) tests_.insert(load);
  }

  const Loop& loop_;
  const LoopInfo& loops_;
  SetVector<Instruction*> tests_;
  DenseSet<std::pair<const Value*, int>> split_;
  DenseMap<std::pair<const Value*, int>, bool> flags_;
};

// Such as `status != 0` or `converged()`, which tell nothing of how far the loop has come.
bool checks_a_flag(const Instruction& test, ScalarEvolution& evolution) {
  const auto* comparison = dyn_cast<CmpInst>(&test);
  if (!comparison) return true;
  Value* tested = comparison->getOperand(0);
  return comparison->isEquality() && isa<Constant>(comparison->getOperand(1)) &&
         !(evolution.isSCEVable(tested->getType()) && isa<SCEVAddRecExpr>(evolution.getSCEV(tested)));
}

}  // namespace

ExitTests exit_tests(const Loop& loop, const LoopInfo& loops, ScalarEvolution& evolution) {
  SmallVector<Loop::Edge> exits;
  loop.getExitEdges(exits);
  ConditionSplitter splitter(loop, loops);
  for (const auto& [from, to] : exits) {
    const auto* branch = dyn_cast<BranchInst>(from->getTerminator());
    const bool gives_up = exits.size() > 1 && from != loop.getLoopLatch() && ends_program(*to);
    if (branch && branch->isConditional() && loops.getLoopFor(from) == &loop && !gives_up)
      splitter.split(branch->getCondition());
  }
  const ArrayRef<Instruction*> tests = splitter.tests();
  SmallVector<CmpInst*> comparisons;
  for (Instruction* test : tests) {
    if (!checks_a_flag(*test, evolution)) comparisons.push_back(cast<CmpInst>(test));
  }
  const size_t flags = tests.size() - comparisons.size();
  stable_sort(comparisons, [](const CmpInst* a, const CmpInst* b) {
    const auto place = [](const DebugLoc& at) {
      return at ? std::pair(at.getLine(), at.getCol()) : std::pair(0U, 0U);
    };
    return place(a->getDebugLoc()) < place(b->getDebugLoc());
  });
  comparisons.truncate(std::min(comparisons.size(), size_t{trace::most_exits}));
  return {comparisons, flags};
}

}  // namespace perfcast::pass
