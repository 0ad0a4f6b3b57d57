#include "instrument/pass/clocks.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace perfcast::pass {
namespace {

using namespace llvm;

// Each costs a reading of the file, and follows a timer one step against the order of its code.
constexpr int most_clock_rounds = 6;

// Of the system, a library or another file, such as NPB's timer_read.
bool is_clock(const Function& function) {
  if (!function.isDeclaration()) return false;
  const std::string lower = function.getName().lower();
  const StringRef name = lower;
  const size_t wtime = name.find("wtime");  // not "NewTimeStep"
  if (wtime != StringRef::npos && (wtime == 0 || !isAlpha(name[wtime - 1]))) return true;
  const auto is_part = [&](StringRef part) { return name.contains(part); };
  return is_contained(
             {"time", "clock", "times", "getrusage", "timespec_get", "second", "mysecond", "mytimer"},
             name.rtrim('_')) ||
         any_of(std::initializer_list<StringRef>{"gettimeofday", "clock_gettime", "clock3now", "rdtsc",
                                                 "elapsedtime", "timer_read", "cputime", "systemclock"},
                is_part);
}

bool is_clock_struct(const Type& type) {
  const auto* fields = dyn_cast<StructType>(&type);
  return fields && fields->hasName() &&
         is_contained({"struct.timeval", "struct.timespec", "struct.tms"}, fields->getName());
}

const Function* callee_of(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  return call ? call->getCalledFunction() : nullptr;
}

}  // namespace

Clocks::Clocks(const std::vector<Function*>& functions) {
  if (functions.empty()) return;
  const Module& module = *functions.front()->getParent();
  for (const Function& function : module) {
    if (is_clock(function)) values_.insert(&function);
  }
  for (size_t known = 0, round = 0; known < values_.size() + cells_.size() && round < most_clock_rounds;
       ++round) {
    known = values_.size() + cells_.size();
    for (const Function* function : functions) {
      for (const Instruction& instruction : instructions(*function)) follow(instruction);
    }
  }
}

// NOLINTNEXTLINE(misc-no-recursion)
Clocks::Cell Clocks::cell_at(const Value& address) {
  const auto* field = dyn_cast<GetElementPtrInst>(&address);
  if (field && field->getSourceElementType()->isStructTy() && field->getNumIndices() == 2) {
    // std::chrono's types have one field, and are used as the number that they hold.
    if (field->getSourceElementType()->getStructNumElements() == 1)
      return cell_at(*field->getPointerOperand());
    return {field->getSourceElementType(), cast<ConstantInt>(field->getOperand(2))->getSExtValue()};
  }
  const Value* owner = getUnderlyingObject(&address);
  if (const auto* global = dyn_cast<GlobalVariable>(owner); global && isa<Constant>(address)) {
    int64_t offset = 0;
    GetPointerBaseWithConstantOffset(&address, offset, global->getParent()->getDataLayout());
    return {owner, offset};
  }
  return {owner, 0};
}

bool Clocks::reach(const Value& address) const {
  const auto* field = dyn_cast<GetElementPtrInst>(&address);
  const auto* global = dyn_cast<GlobalVariable>(getUnderlyingObject(&address));
  return cells_.contains(cell_at(address)) || (global && is_clock_struct(*global->getValueType())) ||
         (field && !values_.empty() && is_clock_struct(*field->getSourceElementType()));
}

bool Clocks::gives_time(const Instruction& instruction) const {
  if (const auto* load = dyn_cast<LoadInst>(&instruction)) return reach(*load->getPointerOperand());
  const Function* callee = callee_of(instruction);
  const bool of_chrono = callee && callee->getName().contains("chrono");
  // A graph that is made from a seed is no time, though the seed may be.
  if (isa<CallBase>(instruction) && !of_chrono && !instruction.getType()->isFloatingPointTy())
    return callee && values_.contains(callee);
  return any_of(instruction.operands(), [&](const Value* operand) {
    return values_.contains(operand) || (of_chrono && operand->getType()->isPointerTy() && reach(*operand));
  });
}

void Clocks::follow(const Instruction& instruction) {
  const Function* callee = callee_of(instruction);
  if (const auto* store = dyn_cast<StoreInst>(&instruction)) {
    if (values_.contains(store->getValueOperand())) cells_.insert(cell_at(*store->getPointerOperand()));
  } else if (isa<ReturnInst>(instruction)) {
    if (gives_time(instruction)) values_.insert(instruction.getFunction());
  } else if (callee && callee->getName().ends_with_insensitive("reduce") && callee->arg_size() > 1) {
    if (reach(*instruction.getOperand(0))) cells_.insert(cell_at(*instruction.getOperand(1)));  // MPI's
  } else if (callee && callee->getName().starts_with("llvm.memcpy")) {
    if (reach(*instruction.getOperand(1))) cells_.insert(cell_at(*instruction.getOperand(0)));
  } else if (callee && callee->getName().contains("EventElapsedTime") && callee->arg_size() > 0) {
    cells_.insert(cell_at(*instruction.getOperand(0)));
  } else if (callee && callee->getReturnType()->isVoidTy() && callee->getName().contains("chrono")) {
    if (gives_time(instruction)) cells_.insert(cell_at(*instruction.getOperand(0)));  // a constructor
  } else if (!instruction.getType()->isPointerTy() && !isa<CmpInst>(instruction) && gives_time(instruction)) {
    values_.insert(&instruction);
  }
}

}  // namespace perfcast::pass
