// The instrumented file's side of instrument/trace/skipping.h: its loops, its call and its outline.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <map>
#include <set>
#include <string>

#include "instrument/pass/sites.h"
#include "instrument/trace/skipping.h"

namespace perfcast::pass {

// It lasts from the pass's first half to its second, so it holds nothing that the optimiser may delete.
class SkipTable {
 public:
  // The SkipLoop for a source loop's iterations, or for its chunks.
  llvm::GlobalVariable* loop(llvm::Module& module, SiteId site, bool chunks);
  void add_traits(SiteId site, uint32_t traits) { traits_[site] |= traits; }
  uint32_t traits(SiteId site) const { return traits_.contains(site) ? traits_.at(site) : 0; }

  // Each iteration of such a loop waits for an earlier one, so none may be left out.
  void add_ordered(SiteId site) { ordered_.insert(site); }
  bool is_ordered(SiteId site) const { return ordered_.contains(site); }

  // Returns the address of the Move, which is all zeros where there is no runtime.
  static llvm::Value* call(llvm::IRBuilder<>& builder, llvm::GlobalVariable* loop, trace::LoopEvent event,
                           llvm::Value* visit, llvm::Value* number, llvm::Value* entry);

  void add_to_outline(const std::string& entries) { outline_ += entries; }

  // Emits the call and the outline, and the constructor that registers that.
  void finish(llvm::Module& module, const Sites& sites);

 private:
  std::map<SiteId, uint32_t> traits_;
  std::set<SiteId> ordered_;
  std::string outline_;
};

}  // namespace perfcast::pass
