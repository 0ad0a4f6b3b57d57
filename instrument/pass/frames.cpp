#include "instrument/pass/frames.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <cstddef>

#include "instrument/pass/stubs.h"
#include "instrument/trace/places.h"

namespace perfcast::pass {
namespace {

using namespace llvm;

Value* field_at(IRBuilder<>& builder, Value* start, size_t offset) {
  return builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), start, offset);
}

Value* load_word(IRBuilder<>& builder, Value* start, size_t offset) {
  LoadInst* word = builder.CreateLoad(builder.getInt32Ty(), field_at(builder, start, offset));
  word->setNoSanitizeMetadata();
  return word;
}

// Volatile, as only another thread reads it: the optimiser would drop a push along with its pop.
void store_word(IRBuilder<>& builder, Value* word, Value* start, size_t offset) {
  builder.CreateStore(word, field_at(builder, start, offset), true)->setNoSanitizeMetadata();
}

Instruction* work_before(Instruction* instruction) {
  do {
    instruction = instruction->getPrevNonDebugInstruction();
  } while (instruction && (instruction->isLifetimeStartOrEnd() || isa<BitCastInst>(instruction)));
  return instruction;
}

}  // namespace

Frames::Frames(Module& module) : module_(module) {
  CallGraph graph(module);
  unsigned number = 0;
  for (auto cycle = scc_begin(&graph); !cycle.isAtEnd(); ++cycle) {
    ++number;
    for (const CallGraphNode* member : *cycle) cycles_[member->getFunction()] = number;
  }
}

// A pop behind a tail call turns a jump into a call. Where such calls may go round in a circle, as in an
// interpreter, that would overflow the job's stack.
bool Frames::must_stay_last(const Instruction* instruction) const {
  const auto* call = dyn_cast_or_null<CallInst>(instruction);
  if (!call || !call->isTailCall()) return false;
  const Function* callee = call->getCalledFunction();
  return call->isMustTailCall() || call->isIndirectCall() ||
         (callee && cycles_.lookup(callee) == cycles_.lookup(call->getFunction()));
}

std::vector<Instruction*> Frames::exits(Function& function) const {
  // Several tail calls may share a block that only returns.
  for (BasicBlock& block : function) {
    const auto* branch = dyn_cast<BranchInst>(block.getTerminator());
    if (!branch || branch->isConditional() || !must_stay_last(work_before(block.getTerminator()))) continue;
    if (auto* shared = dyn_cast<ReturnInst>(branch->getSuccessor(0)->getFirstNonPHIOrDbg()))
      FoldReturnIntoUncondBranch(shared, shared->getParent(), &block);
  }
  std::vector<Instruction*> points;
  for (BasicBlock& block : function) {
    Instruction* end = block.getTerminator();
    if (!isa<ReturnInst, ResumeInst>(end)) continue;
    points.push_back(must_stay_last(work_before(end)) ? work_before(end) : end);
  }
  return points;
}

void Frames::declare() {
  IRBuilder<> types(module_.getContext());
  Type* word = types.getInt32Ty();
  auto* layout = StructType::get(types.getPtrTy(), types.getPtrTy(), word, word, word);
  table_ = add_global(module_, Constant::getNullValue(layout), false, "perfcast.places");
  stack_ = add_thread_local(module_, types.getPtrTy(), "perfcast.stack");
  attach_ = declare_stub(module_, "perfcast.attach_stack", FunctionType::get(types.getPtrTy(), false));
}

void Frames::insert(Function& function, const Route& route) {
  if (!table_) declare();
  const std::vector<Instruction*> pops = exits(function);
  Instruction* start = after_locals(function);
  Value* stack = fetch_or_attach(stack_, attach_, start);
  IRBuilder<> builder(start);
  Value* below = load_word(builder, stack, offsetof(trace::Stack, depth));
  Value* depth = builder.CreateAdd(below, builder.getInt32(1));
  Value* index = builder.CreateBinaryIntrinsic(Intrinsic::umin, below,
                                               load_word(builder, stack, offsetof(trace::Stack, last_frame)));
  static_assert(sizeof(trace::Frame) == sizeof(uint64_t));
  Value* frame =
      builder.CreateInBoundsGEP(builder.getInt64Ty(), field_at(builder, stack, sizeof(trace::Stack)),
                                builder.CreateZExt(index, builder.getInt64Ty()));
  const auto say = [&](Nodes::Id node) {
    store_word(builder, builder.getInt32(node), frame, offsetof(trace::Frame, node));
  };
  const auto set_depth = [&](Value* to) { store_word(builder, to, stack, offsetof(trace::Stack, depth)); };
  store_word(builder, load_word(builder, table_, offsetof(trace::Places, number)), frame,
             offsetof(trace::Frame, file));
  say(route.entry);
  set_depth(depth);

  // Where several meet at one point, the last one stored is that of the code that follows.
  for (const auto& [instruction, node] : route.before) {
    builder.SetInsertPoint(instruction);
    say(node);
  }
  for (const auto& [call, node] : route.after) {
    if (is_contained(pops, call)) continue;
    builder.SetInsertPoint(call->getNextNode());
    if (cast<CallInst>(call)->canReturnTwice()) set_depth(depth);
    say(node);
  }
  for (const auto& [block, node] : route.at_start) {
    builder.SetInsertPoint(&*block->getFirstInsertionPt());
    if (block->isLandingPad()) set_depth(depth);
    say(node);
  }
  for (Instruction* pop : pops) {
    builder.SetInsertPoint(pop);
    set_depth(below);
  }
  function.setMemoryEffects(MemoryEffects::unknown());
  function.removeFnAttr(Attribute::Speculatable);
}

void Frames::define_attach() {
  IRBuilder<> builder(BasicBlock::Create(module_.getContext(), "", attach_));
  Value* given = call_if_present(builder, trace::stack_symbol, builder.getPtrTy(), {});
  constexpr size_t words = (sizeof(trace::Stack) + sizeof(trace::Frame)) / sizeof(uint32_t);
  GlobalVariable* spare =
      add_thread_local(module_, ArrayType::get(builder.getInt32Ty(), words), "perfcast.spare_stack");
  Value* stack =
      builder.CreateSelect(builder.CreateIsNull(given), builder.CreateThreadLocalAddress(spare), given);
  builder.CreateStore(stack, builder.CreateThreadLocalAddress(stack_));
  builder.CreateRet(stack);
}

void Frames::finish(const Nodes& nodes) {
  if (!table_) return;
  define_attach();
  StringTable strings;
  std::vector<uint32_t> words;
  for (const Nodes::Node& node : nodes.all())
    words.insert(words.end(), {node.parent, strings.offset(node.name), strings.offset(node.file), node.line});
  IRBuilder<> builder(module_.getContext());
  table_->setInitializer(ConstantStruct::get(
      cast<StructType>(table_->getValueType()),
      {add_global(module_, ConstantDataArray::get(module_.getContext(), words), true, "perfcast.nodes"),
       strings.emit(module_), builder.getInt32(nodes.all().size()), builder.getInt32(strings.bytes()),
       builder.getInt32(0)}));
  register_at_start(table_, trace::register_places_symbol);
}

}  // namespace perfcast::pass
