// The instrumented file's side of instrument/trace/module.h: its slots, its tables and its calls.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/IRBuilder.h>

#include <vector>

#include "instrument/pass/sites.h"

namespace perfcast::pass {

class Slots {
 public:
  Slots(llvm::Module& module, Sites& sites);

  // The address of a site's slot, from that of the thread's first. Sites get slots as they are asked for.
  llvm::Value* address(llvm::IRBuilder<>& builder, llvm::Value* first, SiteId site);

  // Fetches the thread's first slot, and attaches to the runtime on first use. Splits the block.
  llvm::Value* fetch_first(llvm::Instruction* before);

  // Calls the runtime when `count` is a power of two. Splits the block.
  void tick(llvm::Instruction* before, llvm::Value* first, SiteId loop, llvm::Value* count);

  // Emits the tables, and the constructor that registers them.
  void finish(uint64_t fingerprint);

 private:
  unsigned index(SiteId site);
  llvm::Constant* describe(uint64_t fingerprint);
  void define_attach();

  llvm::Module& module_;
  Sites& sites_;
  std::vector<SiteId> order_;
  llvm::DenseMap<SiteId, unsigned> indices_;
  llvm::GlobalVariable* descriptor_ = nullptr;
  llvm::GlobalVariable* first_slot_ = nullptr;
  llvm::Function* attach_ = nullptr;
  llvm::Function* tick_ = nullptr;
};

}  // namespace perfcast::pass
