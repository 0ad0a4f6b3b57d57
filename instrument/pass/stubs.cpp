#include "instrument/pass/stubs.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace perfcast::pass {

using namespace llvm;

GlobalVariable* add_global(Module& module, Constant* value, bool constant, const char* name) {
  auto* global =
      new GlobalVariable(module, value->getType(), constant, GlobalValue::InternalLinkage, value, name);
  global->setNoSanitizeMetadata();
  return global;
}

GlobalVariable* add_thread_local(Module& module, Type* type, const char* name) {
  GlobalVariable* global = add_global(module, Constant::getNullValue(type), false, name);
  global->setThreadLocal(true);
  return global;
}

Function* declare_stub(Module& module, const char* name, FunctionType* type) {
  Function* stub = Function::createWithDefaultAttr(type, GlobalValue::InternalLinkage, 0, name, &module);
  const Triple target(module.getTargetTriple());
  if (target.getArch() == Triple::x86_64 || target.isAArch64())
    stub->setCallingConv(CallingConv::PreserveMost);
  for (const auto attribute : {Attribute::NoInline, Attribute::Cold, Attribute::NoUnwind,
                               Attribute::WillReturn, Attribute::DisableSanitizerInstrumentation}) {
    stub->addFnAttr(attribute);
  }
  return stub;
}

Instruction* split_seldom(Value* condition, Instruction* before) {
  return SplitBlockAndInsertIfThen(condition, before, false,
                                   MDBuilder(before->getContext()).createBranchWeights(1, 1 << 20));
}

CallInst* call_seldom(Value* condition, Instruction* before, Function* stub, ArrayRef<Value*> arguments) {
  IRBuilder<> builder(split_seldom(condition, before));
  CallInst* call = builder.CreateCall(stub, arguments);
  call->setCallingConv(stub->getCallingConv());
  return call;
}

Value* fetch_or_attach(GlobalVariable* pointer, Function* stub, Instruction* before) {
  IRBuilder<> builder(before);
  LoadInst* known = builder.CreateLoad(builder.getPtrTy(), builder.CreateThreadLocalAddress(pointer));
  known->setNoSanitizeMetadata();
  CallInst* attached = call_seldom(builder.CreateIsNull(known), before, stub, {});
  builder.SetInsertPoint(before);
  PHINode* either = builder.CreatePHI(builder.getPtrTy(), 2);
  either->addIncoming(known, known->getParent());
  either->addIncoming(attached, attached->getParent());
  return either;
}

Value* call_if_present(IRBuilder<>& builder, const char* symbol, Type* result, ArrayRef<Value*> arguments) {
  SmallVector<Type*> parameters;
  for (const Value* argument : arguments) parameters.push_back(argument->getType());
  BasicBlock* check = builder.GetInsertBlock();
  Function* callee = Function::Create(FunctionType::get(result, parameters, false),
                                      GlobalValue::ExternalWeakLinkage, symbol, check->getModule());
  callee->addFnAttr(Attribute::NonLazyBind);  // Without a PLT entry, its address is null when it is absent.
  auto* present = BasicBlock::Create(builder.getContext(), "", check->getParent());
  auto* after = BasicBlock::Create(builder.getContext(), "", check->getParent());
  builder.CreateCondBr(builder.CreateIsNotNull(callee), present, after);
  builder.SetInsertPoint(present);
  Value* returned = builder.CreateCall(callee, arguments);
  builder.CreateBr(after);
  builder.SetInsertPoint(after);
  if (result->isVoidTy()) return nullptr;
  PHINode* either = builder.CreatePHI(result, 2);
  either->addIncoming(Constant::getNullValue(result), check);
  either->addIncoming(returned, present);
  return either;
}

void register_at_start(GlobalVariable* table, const char* symbol) {
  Module& module = *table->getParent();
  IRBuilder<> builder(module.getContext());
  Function* constructor =
      Function::createWithDefaultAttr(FunctionType::get(builder.getVoidTy(), false),
                                      GlobalValue::InternalLinkage, 0, "perfcast.register", &module);
  constructor->addFnAttr(Attribute::NoUnwind);
  builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", constructor));
  call_if_present(builder, symbol, builder.getVoidTy(), {table});
  builder.CreateRetVoid();
  constexpr int after_sanitizers_before_the_program = 100;
  appendToGlobalCtors(module, constructor, after_sanitizers_before_the_program);
}

Instruction* after_locals(Function& function) {
  const auto is_local = [](const Instruction& instruction) {
    const auto* local = dyn_cast<AllocaInst>(&instruction);
    return local && local->isStaticAlloca();
  };
  BasicBlock& block = function.getEntryBlock();
  Instruction* first = &*find_if_not(block, is_local);
  for (Instruction& instruction : make_early_inc_range(make_range(first->getIterator(), block.end()))) {
    if (is_local(instruction)) instruction.moveBefore(first);
  }
  return first;
}

uint32_t StringTable::offset(const std::string& text) {
  const auto [found, added] = offsets_.try_emplace(text, all_.size());
  if (added) all_.append(text).push_back('\0');
  return found->second;
}

GlobalVariable* StringTable::emit(Module& module) const {
  return add_global(module, ConstantDataArray::getString(module.getContext(), all_, false), true,
                    "perfcast.strings");
}

}  // namespace perfcast::pass
