// What instrumented code needs in order to reach a runtime that may be absent.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <string>

namespace perfcast::pass {

llvm::GlobalVariable* add_global(llvm::Module& module, llvm::Constant* value, bool constant,
                                 const char* name);
llvm::GlobalVariable* add_thread_local(llvm::Module& module, llvm::Type* type, const char* name);

// A stub saves its caller's registers, so that the rare call costs the usual path nothing.
llvm::Function* declare_stub(llvm::Module& module, const char* name, llvm::FunctionType* type);

// Adds a block that runs where the condition holds, which is seldom, and returns its end. Splits the block.
llvm::Instruction* split_seldom(llvm::Value* condition, llvm::Instruction* before);

// Calls the stub in such a block.
llvm::CallInst* call_seldom(llvm::Value* condition, llvm::Instruction* before, llvm::Function* stub,
                            llvm::ArrayRef<llvm::Value*> arguments);

// Loads a thread-local pointer, and calls the stub for it while it is null. Splits the block.
llvm::Value* fetch_or_attach(llvm::GlobalVariable* pointer, llvm::Function* stub, llvm::Instruction* before);

// Calls a weak symbol of the runtime. The result is null where the runtime is not loaded.
llvm::Value* call_if_present(llvm::IRBuilder<>& builder, const char* symbol, llvm::Type* result,
                             llvm::ArrayRef<llvm::Value*> arguments);

// Adds a static constructor that hands a table to the runtime.
void register_at_start(llvm::GlobalVariable* table, const char* symbol);

// Moves the function's locals to the top of its first block, and returns what follows them. They are part of
// the frame only while they stay in that block, which a split there ensures.
llvm::Instruction* after_locals(llvm::Function& function);

// Texts for a table, which refers to them by offset.
class StringTable {
 public:
  uint32_t offset(const std::string& text);
  uint32_t bytes() const { return all_.size(); }
  llvm::GlobalVariable* emit(llvm::Module& module) const;

 private:
  std::string all_;
  llvm::StringMap<uint32_t> offsets_;
};

}  // namespace perfcast::pass
