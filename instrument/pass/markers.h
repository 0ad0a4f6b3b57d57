// Markers carry sites from the start of the optimiser, where the code still reads as the source does,
// to the point before vectorisation, where counting is cheap.
//
// A count's marker is a call to llvm.sideeffect. It costs nothing in the optimiser's estimates and touches
// no memory of the program, but passes may only copy it, never drop or move it. So its copies together run
// as often as the source says, whatever was rotated, peeled or inlined. Pseudo-probes would not do:
// they are dropped with an emptied block or a dead copy of a loop, which leaves a part of the count.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include <optional>

#include "instrument/pass/sites.h"

namespace perfcast::pass {

inline constexpr const char* value_marker = "perfcast.value";
inline constexpr const char* site_tag = "perfcast.site";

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
  llvm::CallInst* call = builder.CreateIntrinsic(llvm::Intrinsic::sideeffect, {}, {});
  call->addFnAttr(llvm::Attribute::get(builder.getContext(), site_tag, std::to_string(site)));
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
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  const llvm::Function* callee = call ? call->getCalledFunction() : nullptr;
  if (callee && callee->getIntrinsicID() == llvm::Intrinsic::sideeffect) {
    SiteId site = 0;
    const bool foreign = call->getFnAttr(site_tag).getValueAsString().getAsInteger(10, site);
    return foreign ? std::nullopt : std::optional(site);
  }
  if (!callee || callee->getName() != value_marker) return std::nullopt;
  return llvm::cast<llvm::ConstantInt>(call->getArgOperand(0))->getZExtValue();
}

inline void tag_loop(llvm::Loop& loop, SiteId site) { llvm::addStringMetadataToLoop(&loop, site_tag, site); }

inline std::optional<SiteId> tagged_site(const llvm::Loop& loop) {
  return llvm::getOptionalIntLoopAttribute(&loop, site_tag);
}

}  // namespace perfcast::pass
