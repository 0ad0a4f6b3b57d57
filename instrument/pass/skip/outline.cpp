#include "instrument/pass/skip/outline.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/xxhash.h>

#include "instrument/pass/origin.h"
#include "instrument/trace/outline_format.h"

namespace perfcast::pass {
namespace {

using namespace llvm;

struct Statement {
  char letter;
  const BasicBlock* block;
  const Loop* around;
  uint64_t subject;
};

uint32_t id_of(const Function& function) {
  return xxh3_64bits((function.hasLocalLinkage() ? function.getParent()->getSourceFileName() : "") +
                     function.getName().str());
}

// The standard library's have no outline, and a call of one block has no loop of its own.
bool may_hold_loops(const Function& function) {
  const StringRef name = function.getName();
  if (function.isIntrinsic() || function.doesNotReturn() || name.starts_with("__") ||
      name.starts_with("_ZNSt") || name.starts_with("_ZNKSt") || name.starts_with("_ZSt"))
    return false;
  return function.size() != 1 || any_of(function.front(), [](const Instruction& instruction) {
           return isa<CallBase>(instruction) && !isa<IntrinsicInst>(instruction);
         });
}

// Where the function ends if nothing goes wrong. Clang lays its blocks out in the source's order, and its
// returns share one.
const BasicBlock* usual_end(const Function& function) {
  const BasicBlock* end = nullptr;
  for (const BasicBlock& block : function) {
    if (isa<ReturnInst>(block.getTerminator())) end = &block;
  }
  const auto is_shared = [](const BasicBlock& block) {
    return block.getName().starts_with("return") || block.getName().starts_with("cleanup");
  };
  for (const BasicBlock* block = end; block; block = block->getPrevNode()) {
    const bool is_unwinding = block->isEHPad() || block->getName().starts_with("ehcleanup");
    if (!is_shared(*block) && !is_unwinding && !isa<UnreachableInst>(block->getTerminator())) return block;
  }
  return &function.back();
}

// As far as unoptimised code shows. Flang names no blocks.
bool may_end_by_a_test(const Loop& loop) {
  SmallVector<Loop::Edge> exits;
  loop.getExitEdges(exits);
  const StringRef name = loop.getHeader()->getName();
  return name.starts_with("while") || name.starts_with("do") ||
         count_if(exits, [](const Loop::Edge& exit) {
           return !exit.second->isEHPad() && !isa<UnreachableInst>(exit.second->getTerminator());
         }) > 1;
}

std::vector<Statement> statements_of(const Function& function, const LoopInfo& loops,
                                     ArrayRef<ChosenMarker> chosen, const Sites& sites) {
  DenseMap<const BasicBlock*, SiteId> headers;
  for (const ChosenMarker& choice : chosen) {
    if (choice.loop) headers[choice.loop->getHeader()] = choice.site;
  }
  std::vector<Statement> statements;
  for (const BasicBlock& block : function) {
    const Loop* loop = loops.getLoopFor(&block);
    if (const auto site = headers.find(&block); site != headers.end())
      statements.push_back({may_end_by_a_test(*loop) ? trace::outline::open_loop : trace::outline::loop,
                            &block, loop->getParentLoop(), sites[site->second].line});
    for (const Instruction& instruction : block) {
      if (!isa<CallBase>(instruction)) continue;
      // A function that is passed on, as the body of an OpenMP region is, counts as called.
      for (const Value* operand : instruction.operands()) {
        if (const auto* callee = dyn_cast<Function>(operand); callee && may_hold_loops(*callee))
          statements.push_back({trace::outline::call, &block, loop, id_of(*callee)});
      }
    }
  }
  return statements;
}

// The block whose `else` or other case holds `to`, where `from` is in an earlier branch of it; or null.
const BasicBlock* fork_between(const BasicBlock* from, const BasicBlock* to,
                               const DominatorTree& dominators) {
  const DomTreeNode* branch = dominators[to];
  while (branch->getIDom() && !dominators.dominates(branch->getIDom()->getBlock(), from))
    branch = branch->getIDom();
  const BasicBlock* fork = branch->getBlock()->getUniquePredecessor();
  const StringRef name = branch->getBlock()->getName();
  const bool is_other =
      name.starts_with("if.else") || (name.starts_with("sw.") && !name.starts_with("sw.epilog"));
  return is_other && fork != from && !dominators.dominates(branch->getBlock(), from) ? fork : nullptr;
}

// The first statement from `next` on that can follow the block. `ends` has where each fork's branches end.
size_t first_reachable(const BasicBlock* block, ArrayRef<Statement> statements, size_t next,
                       const DominatorTree& dominators, DenseMap<const BasicBlock*, size_t>& ends) {
  while (next < statements.size()) {
    const BasicBlock* fork = fork_between(block, statements[next].block, dominators);
    if (!fork) break;
    size_t& end = ends[fork];
    end = std::max(end, next + 1);
    while (end < statements.size() && fork_between(block, statements[end].block, dominators) == fork) ++end;
    next = end;
  }
  return next;
}

}  // namespace

std::string outline_entry(char letter, ArrayRef<uint64_t> numbers, ArrayRef<StringRef> texts) {
  std::string entry(1, letter);
  for (const uint64_t number : numbers) entry += trace::outline::field_mark + utohexstr(number);
  for (const StringRef text : texts) entry += trace::outline::field_mark + text.str();
  return entry + trace::outline::entry_end;
}

std::string outline_of(Function& function, FunctionAnalysisManager& analyses, ArrayRef<ChosenMarker> loops,
                       const Sites& sites) {
  const DominatorTree& dominators = analyses.getResult<DominatorTreeAnalysis>(function);
  std::vector<Statement> statements =
      statements_of(function, analyses.getResult<LoopAnalysis>(function), loops, sites);
  std::erase_if(statements,
                [&](const Statement& one) { return !dominators.isReachableFromEntry(one.block); });
  if (statements.empty()) return "";
  const BasicBlock* end = usual_end(function);
  DenseMap<const BasicBlock*, size_t> ends;
  std::string text =
      outline_entry(trace::outline::function, {id_of(function), function.getSubprogram()->getLine()},
                    {full_path(*function.getSubprogram()->getFile())});
  for (size_t i = 0; i < statements.size(); ++i) {
    const Statement& one = statements[i];
    const BasicBlock* sure = one.around && one.around->getLoopLatch() ? one.around->getLoopLatch() : end;
    const auto depth = [](const Statement& any) { return any.around ? any.around->getLoopDepth() : 0; };
    size_t next = i + 1;
    while (one.letter != trace::outline::call && next < statements.size() &&
           depth(statements[next]) > depth(one))
      ++next;
    const size_t excluded = first_reachable(one.block, statements, next, dominators, ends) - next;
    text +=
        outline_entry(one.letter, {depth(one), dominators.dominates(one.block, sure), excluded, one.subject});
  }
  return text;
}

}  // namespace perfcast::pass
