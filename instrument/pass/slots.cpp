#include "instrument/pass/slots.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include <algorithm>

#include "instrument/pass/naming.h"

namespace perfcast::pass {
namespace {

using namespace llvm;

// With no runtime, threads count in spare rows that nobody reads. Rows apart keep cache lines from
// bouncing, and cost no memory until they are touched.
constexpr uint64_t most_spare_rows = 128;
constexpr uint64_t most_spare_slots = 1 << 17;
constexpr uint64_t slots_in_two_lines = 16;

Instruction* split_unlikely(Value* condition, Instruction* before) {
  return SplitBlockAndInsertIfThen(condition, before, false,
                                   MDBuilder(before->getContext()).createBranchWeights(1, 1 << 20));
}

CallInst* call_stub(IRBuilder<>& builder, Function* stub, ArrayRef<Value*> arguments) {
  CallInst* call = builder.CreateCall(stub, arguments);
  call->setCallingConv(stub->getCallingConv());
  return call;
}

GlobalVariable* add_global(Module& module, Constant* value, bool constant, const char* name) {
  auto* global =
      new GlobalVariable(module, value->getType(), constant, GlobalValue::InternalLinkage, value, name);
  global->setNoSanitizeMetadata();
  return global;
}

}  // namespace

Slots::Slots(Module& module, Sites& sites) : module_(module), sites_(sites) {
  IRBuilder<> types(module.getContext());
  Type* pointer = types.getPtrTy();
  auto* layout =
      StructType::get(pointer, pointer, pointer, types.getInt64Ty(), types.getInt32Ty(), types.getInt32Ty());
  descriptor_ = add_global(module, Constant::getNullValue(layout), false, "perfcast.module");
}

unsigned Slots::index(SiteId site) {
  const auto [found, added] = indices_.try_emplace(site, order_.size());
  const unsigned position = found->second;
  if (added) {
    order_.push_back(site);
    if (sites_[site].kind == trace::Kind::loop && sites_[site].role == trace::Role::none) {
      index(sites_.part_of(site, trace::Role::entries));
    }
  }
  return position;
}

Value* Slots::address(IRBuilder<>& builder, Value* first, SiteId site) {
  return builder.CreateConstInBoundsGEP1_64(builder.getInt64Ty(), first, index(site));
}

// A stub saves its caller's registers, so that the rare call costs the usual path nothing.
Function* Slots::declare_stub(const char* name, FunctionType* type) {
  Function* stub = Function::createWithDefaultAttr(type, GlobalValue::InternalLinkage, 0, name, &module_);
  const Triple target(module_.getTargetTriple());
  if (target.getArch() == Triple::x86_64 || target.isAArch64())
    stub->setCallingConv(CallingConv::PreserveMost);
  for (const auto attribute : {Attribute::NoInline, Attribute::Cold, Attribute::NoUnwind,
                               Attribute::WillReturn, Attribute::DisableSanitizerInstrumentation}) {
    stub->addFnAttr(attribute);
  }
  return stub;
}

Value* Slots::fetch_first(Instruction* before) {
  IRBuilder<> builder(before);
  if (!attach_) {
    attach_ = declare_stub("perfcast.attach", FunctionType::get(builder.getPtrTy(), false));
    first_slot_ = add_global(module_, ConstantPointerNull::get(builder.getPtrTy()), false, "perfcast.slots");
    first_slot_->setThreadLocal(true);
  }
  LoadInst* known = builder.CreateLoad(builder.getPtrTy(), builder.CreateThreadLocalAddress(first_slot_));
  known->setNoSanitizeMetadata();
  builder.SetInsertPoint(split_unlikely(builder.CreateIsNull(known), before));
  CallInst* attached = call_stub(builder, attach_, {});
  builder.SetInsertPoint(before);
  PHINode* first = builder.CreatePHI(builder.getPtrTy(), 2);
  first->addIncoming(known, known->getParent());
  first->addIncoming(attached, attached->getParent());
  return first;
}

void Slots::tick(Instruction* before, Value* first, SiteId loop, Value* count) {
  IRBuilder<> builder(before);
  if (!tick_) {
    tick_ = declare_stub(
        "perfcast.tick",
        FunctionType::get(builder.getVoidTy(), {builder.getInt32Ty(), builder.getPtrTy()}, false));
    IRBuilder<> body(BasicBlock::Create(module_.getContext(), "", tick_));
    call_if_present(body, trace::tick_symbol, body.getVoidTy(),
                    {descriptor_, tick_->getArg(0), tick_->getArg(1)});
    body.CreateRetVoid();
  }
  Value* other_bits = builder.CreateAnd(count, builder.CreateSub(count, builder.getInt64(1)));
  builder.SetInsertPoint(split_unlikely(builder.CreateIsNull(other_bits), before));
  call_stub(builder, tick_, {builder.getInt32(index(loop)), first});
}

// Calls a weak symbol of the runtime. The result is null where the runtime is not loaded.
Value* Slots::call_if_present(IRBuilder<>& builder, const char* symbol, Type* result,
                              ArrayRef<Value*> arguments) {
  SmallVector<Type*> parameters;
  for (const Value* argument : arguments) parameters.push_back(argument->getType());
  Function* callee = Function::Create(FunctionType::get(result, parameters, false),
                                      GlobalValue::ExternalWeakLinkage, symbol, module_);
  callee->addFnAttr(Attribute::NonLazyBind);  // Without a PLT entry, its address is null when it is absent.
  BasicBlock* check = builder.GetInsertBlock();
  auto* present = BasicBlock::Create(module_.getContext(), "", check->getParent());
  auto* after = BasicBlock::Create(module_.getContext(), "", check->getParent());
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

void Slots::define_attach() {
  IRBuilder<> builder(BasicBlock::Create(module_.getContext(), "", attach_));
  Value* given = call_if_present(builder, trace::attach_symbol, builder.getPtrTy(), {descriptor_});

  const uint64_t row = alignTo(order_.size(), slots_in_two_lines);
  const uint64_t rows = std::clamp<uint64_t>(most_spare_slots / row, 1, most_spare_rows);
  GlobalVariable* spare =
      add_global(module_, Constant::getNullValue(ArrayType::get(builder.getInt64Ty(), rows * row)), false,
                 "perfcast.spare");
  spare->setAlignment(Align(slots_in_two_lines * sizeof(uint64_t)));
  GlobalVariable* threads = add_global(module_, builder.getInt32(0), false, "perfcast.threads");
  Value* thread = builder.CreateAtomicRMW(AtomicRMWInst::Add, threads, builder.getInt32(1), Align(4),
                                          AtomicOrdering::Monotonic);
  Value* start = builder.CreateMul(builder.CreateURem(thread, builder.getInt32(rows)), builder.getInt32(row));
  Value* first = builder.CreateSelect(builder.CreateIsNull(given),
                                      builder.CreateGEP(builder.getInt64Ty(), spare, start), given);
  builder.CreateStore(first, builder.CreateThreadLocalAddress(first_slot_));
  builder.CreateRet(first);
}

Constant* Slots::describe(uint64_t fingerprint) {
  std::string strings;
  StringMap<uint32_t> offsets;
  IRBuilder<> builder(module_.getContext());
  const auto offset = [&](const std::string& text) {
    const auto [found, added] = offsets.try_emplace(text, strings.size());
    if (added) strings.append(text).push_back('\0');
    return builder.getInt32(found->second);
  };
  const auto* unit = cast<DICompileUnit>(module_.getNamedMetadata("llvm.dbg.cu")->getOperand(0));
  offset(full_path(*unit->getFile()));

  auto* layout = StructType::get(builder.getInt32Ty(), builder.getInt32Ty(), builder.getInt32Ty(),
                                 builder.getInt8Ty(), builder.getInt8Ty());
  std::vector<Constant*> rows;
  for (const SiteId id : order_) {
    const Site& site = sites_[id];
    rows.push_back(
        ConstantStruct::get(layout, {offset(site.name), offset(site.file), builder.getInt32(site.line),
                                     builder.getInt8(static_cast<uint8_t>(site.kind)),
                                     builder.getInt8(static_cast<uint8_t>(site.role))}));
  }
  return ConstantStruct::get(
      cast<StructType>(descriptor_->getValueType()),
      {ConstantPointerNull::get(builder.getPtrTy()),
       add_global(module_, ConstantArray::get(ArrayType::get(layout, rows.size()), rows), true,
                  "perfcast.sites"),
       add_global(module_, ConstantDataArray::getString(module_.getContext(), strings, false), true,
                  "perfcast.strings"),
       builder.getInt64(fingerprint), builder.getInt32(rows.size()), builder.getInt32(strings.size())});
}

void Slots::finish(uint64_t fingerprint) {
  if (attach_) define_attach();
  descriptor_->setInitializer(describe(fingerprint));
  IRBuilder<> builder(module_.getContext());
  Function* constructor =
      Function::createWithDefaultAttr(FunctionType::get(builder.getVoidTy(), false),
                                      GlobalValue::InternalLinkage, 0, "perfcast.register", &module_);
  constructor->addFnAttr(Attribute::NoUnwind);
  builder.SetInsertPoint(BasicBlock::Create(module_.getContext(), "", constructor));
  call_if_present(builder, trace::register_symbol, builder.getVoidTy(), {descriptor_});
  builder.CreateRetVoid();
  constexpr int after_sanitizers_before_the_program = 100;
  appendToGlobalCtors(module_, constructor, after_sanitizers_before_the_program);
}

}  // namespace perfcast::pass
