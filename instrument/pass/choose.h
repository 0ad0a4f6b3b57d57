// The pass's first half: chooses sites in unoptimised code, names them and leaves markers.
#pragma once

#include <llvm/IR/PassManager.h>

#include <vector>

#include "instrument/pass/naming.h"
#include "instrument/pass/sites.h"
#include "instrument/pass/skip/table.h"

namespace llvm {
class Loop;
class Type;
}  // namespace llvm

namespace perfcast::pass {

// A marker that is yet to be inserted: a lean build can tell only once all sites have their names.
struct ChosenMarker {
  SiteId site = 0;
  llvm::Instruction* before = nullptr;
  llvm::Loop* loop = nullptr;        // for a loop's count
  llvm::Value* number = nullptr;     // for a value: the number, or its address
  llvm::Type* at_address = nullptr;  // the type to load, where `number` is an address
};

void choose_sites(llvm::Module& module, llvm::FunctionAnalysisManager& analyses, Sites& sites,
                  SkipTable& skips);

}  // namespace perfcast::pass
