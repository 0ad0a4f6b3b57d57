// Markers carry sites from the start of the optimiser, where the code still reads as the source does,
// to the point before vectorisation, where counting is cheap.
//
// A count's marker is a pseudo-probe. Passes copy it with its block and do not let it stop them, so
// its copies together run as often as the source says, whatever was rotated, peeled or inlined.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include <optional>

#include "instrument/pass/sites.h"

namespace perfcast::pass {

inline constexpr uint64_t marker_guid = 0x7065726663617374;  // "perfcast"
inline constexpr const char* value_marker = "perfcast.value";
inline constexpr const char* loop_tag = "perfcast.site";

// Integers are exact up to 2^53. The code does not say whether one is signed; wide ones mostly are.
inline llvm::Value* as_double(llvm::IRBuilder<>& builder, llvm::Value* number) {
  llvm::Type* type = number->getType();
  if (type->isFloatTy()) {
    // Reading the bits keeps a signalling NaN, or a trap that the job has enabled, out of play.
    llvm::Value* bits = builder.CreateBitCast(number, builder.getInt32Ty());
    llvm::Value* exponent = builder.CreateAnd(bits, 0x7F800000);
    llvm::Value* finite = builder.CreateICmpNE(exponent, builder.getInt32(0x7F800000));
    number = builder.CreateBitCast(builder.CreateSelect(finite, bits, builder.getInt32(0x7FC00000)), type);
    return builder.CreateFPExt(number, builder.getDoubleTy());
  }
  if (type->isDoubleTy()) return number;
  return type->getIntegerBitWidth() <= 8 ? builder.CreateUIToFP(number, builder.getDoubleTy())
                                         : builder.CreateSIToFP(number, builder.getDoubleTy());
}

inline bool is_number(const llvm::Type& type) {
  return type.isDoubleTy() || type.isFloatTy() || (type.isIntegerTy() && type.getIntegerBitWidth() <= 64);
}

inline void mark_count(llvm::IRBuilder<>& builder, SiteId site) {
  llvm::CallInst* call = builder.CreateIntrinsic(
      llvm::Intrinsic::pseudoprobe, {},
      {builder.getInt64(marker_guid), builder.getInt64(site), builder.getInt32(0), builder.getInt64(-1)});
  call->setCannotMerge();
}

inline void mark_value(llvm::IRBuilder<>& builder, SiteId site, llvm::Value* number) {
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  llvm::FunctionCallee marker = module.getOrInsertFunction(value_marker, builder.getVoidTy(),
                                                           builder.getInt32Ty(), builder.getDoubleTy());
  auto& function = *llvm::cast<llvm::Function>(marker.getCallee());
  function.setOnlyAccessesInaccessibleMemory();
  function.setDoesNotThrow();
  function.setWillReturn();
  function.addFnAttr("call-inline-cost", "0");
  builder.CreateCall(marker, {builder.getInt32(site), as_double(builder, number)})->setCannotMerge();
}

// The site of a marker of either sort.
inline std::optional<SiteId> marked_site(const llvm::Instruction& instruction) {
  if (const auto* probe = llvm::dyn_cast<llvm::PseudoProbeInst>(&instruction)) {
    if (probe->getFuncGuid()->getZExtValue() != marker_guid) return std::nullopt;
    return probe->getIndex()->getZExtValue();
  }
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  const llvm::Function* callee = call ? call->getCalledFunction() : nullptr;
  if (!callee || callee->getName() != value_marker) return std::nullopt;
  return llvm::cast<llvm::ConstantInt>(call->getArgOperand(0))->getZExtValue();
}

inline void tag_loop(llvm::Loop& loop, SiteId site) { llvm::addStringMetadataToLoop(&loop, loop_tag, site); }

inline std::optional<SiteId> tagged_site(const llvm::Loop& loop) {
  return llvm::getOptionalIntLoopAttribute(&loop, loop_tag);
}

}  // namespace perfcast::pass
