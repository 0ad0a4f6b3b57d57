// Puts the pass's two halves in Clang's pipeline.
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>
#include <llvm/Support/xxhash.h>
#include <llvm/TargetParser/Triple.h>

#include <cstdlib>

#include "instrument/pass/choose.h"
#include "instrument/pass/lower.h"
#include "instrument/trace/environment.h"

namespace perfcast::pass {
namespace {

using namespace llvm;

// Follows what the code does and how it is optimised, but not comments, names or places.
uint64_t fingerprint(const Module& module, OptimizationLevel level) {
  uint64_t hash = level.getSpeedupLevel() * 4 + level.getSizeLevel();
  const auto mix = [&](uint64_t word) { hash = (hash ^ word) * 0x100000001B3; };
  for (const Function& function : module) {
    if (!function.isDeclaration())
      mix(xxh3_64bits(function.getFnAttribute("target-features").getValueAsString()));
    for (const Instruction& instruction : instructions(function)) {
      mix(instruction.getOpcode());
      for (const Value* operand : instruction.operands()) {
        if (const auto* whole = dyn_cast<ConstantInt>(operand)) mix(whole->getValue().getRawData()[0]);
        if (const auto* real = dyn_cast<ConstantFP>(operand))
          mix(real->getValue().bitcastToAPInt().getRawData()[0]);
      }
    }
  }
  return hash;
}

bool may_instrument_module(const Module& module) {
  // Device code has no runtime to call, code without locations has no names, and bitcode that is
  // compiled a second time has its counters already. nvcc links a stub of its own into each program.
  return Triple(module.getTargetTriple()).isOSLinux() && module.getNamedMetadata("llvm.dbg.cu") &&
         !module.getNamedGlobal("perfcast.module") &&
         !StringRef(module.getSourceFileName()).ends_with("/crt/link.stub");
}

// What the first half hands to the second.
struct Work {
  Sites sites;
  SkipTable skips;
  uint64_t fingerprint = 0;
};
using SharedWork = std::shared_ptr<std::optional<Work>>;

FunctionAnalysisManager& function_analyses(Module& module, ModuleAnalysisManager& analyses) {
  return analyses.getResult<FunctionAnalysisManagerModuleProxy>(module).getManager();
}

struct ChoosePass : PassInfoMixin<ChoosePass> {
  SharedWork work;
  OptimizationLevel level;

  static bool isRequired() { return true; }

  PreservedAnalyses run(Module& module, ModuleAnalysisManager& analyses) const {
    if (!may_instrument_module(module)) return PreservedAnalyses::all();
    Work& started = work->emplace();
    started.fingerprint = fingerprint(module, level);
    if (const char* path = std::getenv(trace::keep_variable); path && *path) {
      const auto list = MemoryBuffer::getFile(path);
      if (list) {
        started.sites.keep_only((*list)->getBuffer());
      } else {
        module.getContext().emitError(Twine(trace::keep_variable) + ": cannot read " + path + ": " +
                                      list.getError().message());
      }
    }
    choose_sites(module, function_analyses(module, analyses), started.sites, started.skips);
    return PreservedAnalyses::none();
  }
};

struct LowerPass : PassInfoMixin<LowerPass> {
  SharedWork work;

  static bool isRequired() { return true; }

  PreservedAnalyses run(Module& module, ModuleAnalysisManager& analyses) const {
    if (!*work) return PreservedAnalyses::all();
    lower_markers(module, function_analyses(module, analyses), (*work)->sites, (*work)->skips,
                  (*work)->fingerprint);
    work->reset();
    return PreservedAnalyses::none();
  }
};

void add_to_pipeline(PassBuilder& builder) {
  const auto work = std::make_shared<std::optional<Work>>();
  builder.registerPipelineStartEPCallback([work](ModulePassManager& passes, OptimizationLevel level) {
    passes.addPass(ChoosePass{{}, work, level});
  });
  // LLVM 20 passes one more argument.
  builder.registerOptimizerEarlyEPCallback(
      [work](ModulePassManager& passes, auto...) { passes.addPass(LowerPass{{}, work}); });
}

}  // namespace
}  // namespace perfcast::pass

extern "C" [[gnu::visibility("default")]] llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "perfcast", "1", perfcast::pass::add_to_pipeline};
}
