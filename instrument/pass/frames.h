// The instrumented file's side of instrument/trace/places.h: its frames, its table and its calls.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/IRBuilder.h>

#include "instrument/pass/route.h"

namespace perfcast::pass {

class Frames {
 public:
  // Looks at which functions call each other, so it comes before any is changed.
  explicit Frames(llvm::Module& module);

  // Pushes a frame at the function's entry, stores the route's nodes in it and pops it at each exit.
  void insert(llvm::Function& function, const Route& route);

  // Emits the table, and the constructor that registers it.
  void finish(const Nodes& nodes);

 private:
  void declare();
  void define_attach();
  bool must_stay_last(const llvm::Instruction* instruction) const;
  std::vector<llvm::Instruction*> exits(llvm::Function& function) const;

  llvm::Module& module_;
  llvm::DenseMap<const llvm::Function*, unsigned> cycles_;  // Functions that call each other share a number.
  llvm::GlobalVariable* table_ = nullptr;
  llvm::GlobalVariable* stack_ = nullptr;
  llvm::Function* attach_ = nullptr;
};

}  // namespace perfcast::pass
