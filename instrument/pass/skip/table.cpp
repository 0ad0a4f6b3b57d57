#include "instrument/pass/skip/table.h"

#include <llvm/IR/Module.h>
#include <llvm/Support/xxhash.h>

#include "instrument/pass/skip/outline.h"
#include "instrument/pass/stubs.h"
#include "instrument/trace/outline_format.h"

namespace perfcast::pass {
namespace {

using namespace llvm;

constexpr const char* check_stub = "perfcast.check";

std::string global_name(SiteId site, bool chunks) {
  return (chunks ? "perfcast.chunks." : "perfcast.loop.") + std::to_string(site);
}

Constant* describe_loop(LLVMContext& context, uint64_t key, uint32_t traits) {
  IRBuilder<> builder(context);
  return ConstantStruct::getAnon({builder.getInt64(1), builder.getInt64(key), builder.getInt32(traits)});
}

void define_check(Function& stub) {
  Module& module = *stub.getParent();
  stub.setLinkage(GlobalValue::InternalLinkage);
  stub.setMemoryEffects(MemoryEffects::unknown());
  IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", &stub));
  Value* move =
      call_if_present(builder, trace::check_symbol, builder.getPtrTy(),
                      {stub.getArg(0), stub.getArg(1), stub.getArg(2), stub.getArg(3), stub.getArg(4)});
  auto* answered = BasicBlock::Create(module.getContext(), "", &stub);
  auto* never_again = BasicBlock::Create(module.getContext(), "", &stub);
  builder.CreateCondBr(builder.CreateIsNull(move), never_again, answered);
  builder.SetInsertPoint(answered);
  builder.CreateRet(move);
  builder.SetInsertPoint(never_again);
  builder.CreateAlignedStore(builder.getInt64(0), stub.getArg(0), Align(8))
      ->setAtomic(AtomicOrdering::Unordered);
  auto* words = ArrayType::get(builder.getInt64Ty(), sizeof(trace::Move) / sizeof(uint64_t));
  builder.CreateRet(add_global(module, Constant::getNullValue(words), true, "perfcast.no_move"));
}

}  // namespace

GlobalVariable* SkipTable::loop(Module& module, SiteId site, bool chunks) {
  const std::string name = global_name(site, chunks);
  add_traits(site, chunks ? trace::trait::chunks : 0);
  if (GlobalVariable* known = module.getNamedGlobal(name)) return known;
  GlobalVariable* added = add_global(module, describe_loop(module.getContext(), 0, 0), false, name.c_str());
  added->setAlignment(Align(8));
  return added;
}

Value* SkipTable::call(IRBuilder<>& builder, GlobalVariable* loop, trace::LoopEvent event, Value* visit,
                       Value* number, Value* entry) {
  Module& module = *loop->getParent();
  Function* stub = module.getFunction(check_stub);
  if (!stub) {
    Type* wide = builder.getInt64Ty();
    stub =
        declare_stub(module, check_stub,
                     FunctionType::get(builder.getPtrTy(),
                                       {builder.getPtrTy(), builder.getInt32Ty(), wide, wide, wide}, false));
    // Until it is defined, the optimiser must take it for a function that leaves the program's memory alone.
    stub->setLinkage(GlobalValue::ExternalLinkage);
    stub->setOnlyAccessesInaccessibleMemOrArgMem();
  }
  CallInst* move =
      builder.CreateCall(stub, {loop, builder.getInt32(static_cast<uint32_t>(event)), visit, number, entry});
  move->setCallingConv(stub->getCallingConv());
  return move;
}

void SkipTable::finish(Module& module, const Sites& sites) {
  if (Function* stub = module.getFunction(check_stub)) define_check(*stub);
  for (const auto& [id, own_traits] : traits_) {
    const NamedSite& site = sites[id];
    for (const bool chunks : {false, true}) {
      GlobalVariable* loop = module.getNamedGlobal(global_name(id, chunks));
      if (!loop) continue;
      const uint64_t key = xxh3_64bits(site.file + site.name + std::to_string(site.line)) + chunks;
      const uint32_t traits = chunks ? own_traits : own_traits & ~trace::trait::chunks;
      loop->setInitializer(describe_loop(module.getContext(), key, traits));
      outline_ += outline_entry(trace::outline::skippable, {key, traits, site.line}, {site.name, site.file});
    }
  }
  if (outline_.empty()) return;
  register_at_start(add_global(module, ConstantDataArray::getString(module.getContext(), outline_), true,
                               "perfcast.outline"),
                    trace::register_outline_symbol);
}

}  // namespace perfcast::pass
