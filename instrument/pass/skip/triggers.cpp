#include "instrument/pass/skip/triggers.h"

#include <llvm/IR/InstIterator.h>

#include "instrument/pass/loop_shape.h"
#include "instrument/pass/markers.h"

namespace perfcast::pass {
namespace {

using namespace llvm;

constexpr unsigned deepest_trigger = 2;

bool is_sum(const Value* value) {
  const auto* operation = dyn_cast<Instruction>(value);
  const auto* fused = dyn_cast<IntrinsicInst>(value);
  return (fused && fused->getIntrinsicID() == Intrinsic::fmuladd) ||
         (operation &&
          is_contained({Instruction::Add, Instruction::Sub, Instruction::FAdd, Instruction::FSub},
                       operation->getOpcode()));
}

// One that only prints or limits a number does not.
bool may_lead_to_work(const BasicBlock& branch, bool is_among_calls) {
  if (ends_program(branch)) return false;
  const auto works = [&](const Instruction& instruction) {
    const auto* call = dyn_cast<CallBase>(&instruction);
    if (!call)
      return is_among_calls && isa<StoreInst>(instruction) && isa<ConstantInt>(instruction.getOperand(0));
    const Function* callee = call->getCalledFunction();
    return !isa<IntrinsicInst>(call) && !(callee && is_output_call(*callee)) &&
           (call->getType()->isVoidTy() || (is_among_calls && !call->getType()->isFloatingPointTy()));
  };
  const BasicBlock* next = branch.getSingleSuccessor();
  return any_of(branch, works) || (is_among_calls && (!next || next->getName().contains(".cond")));
}

}  // namespace

Triggers::Triggers(const std::vector<Function*>& functions) {
  for (const Function* function : functions) {
    for (const Instruction& instruction : instructions(*function)) {
      if (!isa<StoreInst>(instruction) || !is_sum(instruction.getOperand(0))) continue;
      const Variable variable = variable_at(instruction.getOperand(1));
      if (variable.first && any_of(cast<User>(instruction.getOperand(0))->operands(), [&](const Value* term) {
            return isa<LoadInst>(term) && variable_at(cast<LoadInst>(term)->getPointerOperand()) == variable;
          }))
        totals_.insert(variable);
    }
  }
}

Triggers::Variable Triggers::variable_at(const Value* address) {
  const auto* field = dyn_cast<GetElementPtrInst>(address);
  if (!field) return {isa<AllocaInst, Constant, Argument>(address) ? address : nullptr, nullptr};
  const bool is_field = field->getSourceElementType()->isStructTy() && field->getNumIndices() == 2;
  return is_field ? Variable{field->getSourceElementType(), field->getOperand(2)} : Variable{};
}

bool Triggers::is_total(const Value* value, function_ref<bool(const Value*)> is_fresh, int depth) const {
  if (const auto* load = dyn_cast<LoadInst>(value))
    return totals_.contains(variable_at(load->getPointerOperand())) && !is_fresh(load->getPointerOperand());
  return depth > 0 && (is_sum(value) || isa<CastInst>(value)) &&
         any_of(cast<User>(value)->operands(),
                [&](const Value* term) { return is_total(term, is_fresh, depth - 1); });
}

bool Triggers::contains(const Instruction& test, const Loop* loop, bool is_among_calls,
                        const DominatorTree& dominators) const {
  const auto* branch = dyn_cast<BranchInst>(test.getParent()->getTerminator());
  if (!isa<CmpInst>(test) || !branch || !branch->isConditional() || branch->getCondition() != &test ||
      !is_number(*test.getOperand(0)->getType()) ||
      (loop && (loop->getLoopDepth() > deepest_trigger || loop->isLoopExiting(test.getParent()))))
    return false;
  const auto is_fresh = [&](const Value* address) {
    return isa<AllocaInst>(address) && any_of(address->users(), [&](const User* user) {
             const auto* store = dyn_cast<StoreInst>(user);
             return store && isa<Constant>(store->getValueOperand()) && (!loop || loop->contains(store)) &&
                    dominators.dominates(store, &test);
           });
  };
  return (is_total(test.getOperand(0), is_fresh) || is_total(test.getOperand(1), is_fresh)) &&
         may_lead_to_work(*branch->getSuccessor(0), is_among_calls);
}

bool decides_result(const Instruction& test, const LoopInfo& loops) {
  const Function& function = *test.getFunction();
  const auto* comparison = dyn_cast<FCmpInst>(&test);
  if (!comparison || comparison->isEquality() || !is_number(*test.getOperand(0)->getType()) ||
      !test.hasOneUse() || !function.getReturnType()->isIntegerTy() || loops.empty() ||
      loops.getLoopFor(test.getParent()))
    return false;
  const User* user = test.user_back();
  if (isa<ZExtInst>(user) && user->hasOneUse()) user = user->user_back();
  const auto sets_result = [](const Instruction& instruction) {
    return isa<StoreInst>(instruction) && isa<ConstantInt>(instruction.getOperand(0)) &&
           instruction.getOperand(1)->getName() == "retval";
  };
  const auto* branch = dyn_cast<BranchInst>(user);
  return isa<ReturnInst>(user) || (branch && any_of(*branch->getSuccessor(0), sets_result));
}

void mark_tolerance(Instruction& test, SiteId site, Sites& sites) {
  IRBuilder<> builder(&test);
  mark_count(builder, site);
  mark_value(builder, sites.part_of(site, trace::Quantity::cursor), test.getOperand(0));
  mark_value(builder, sites.part_of(site, trace::Quantity::bound), test.getOperand(1));
}

void mark_trigger(Instruction& test, SiteId site, Sites& sites) {
  IRBuilder<> builder(&test);
  mark_value(builder, sites.part_of(site, trace::Quantity::left), test.getOperand(0));
  mark_value(builder, sites.part_of(site, trace::Quantity::right), test.getOperand(1));
}

}  // namespace perfcast::pass
