#include "instrument/pass/slots.h"

#include <llvm/IR/Module.h>

#include <algorithm>

#include "instrument/pass/origin.h"
#include "instrument/pass/stubs.h"

namespace perfcast::pass {
namespace {

using namespace llvm;

// With no runtime, threads count in spare rows that nobody reads. Rows apart keep cache lines from
// bouncing, and cost no memory until they are touched.
constexpr uint64_t most_spare_rows = 128;
constexpr uint64_t most_spare_slots = 1 << 17;
constexpr uint64_t slots_in_two_lines = 16;

}  // namespace

Slots::Slots(Module& module, Sites& sites) : module_(module), sites_(sites) {
  IRBuilder<> types(module.getContext());
  Type* pointer = types.getPtrTy();
  auto* layout =
      StructType::get(pointer, pointer, pointer, types.getInt64Ty(), types.getInt32Ty(), types.getInt32Ty());
  descriptor_ = add_global(module, Constant::getNullValue(layout), false, "perfcast.module");
}

unsigned Slots::index(SiteId site) {
  const auto [found, added] = indices_.try_emplace(site, order_.size());
  const unsigned position = found->second;
  if (added) {
    order_.push_back(site);
    if (sites_[site].kind == trace::Kind::loop && sites_[site].role == trace::Role::none) {
      index(sites_.part_of(site, trace::Quantity::entries));
    }
  }
  return position;
}

Value* Slots::address(IRBuilder<>& builder, Value* first, SiteId site) {
  return builder.CreateConstInBoundsGEP1_64(builder.getInt64Ty(), first, index(site));
}

Value* Slots::fetch_first(Instruction* before) {
  IRBuilder<> builder(before);
  if (!attach_) {
    attach_ = declare_stub(module_, "perfcast.attach", FunctionType::get(builder.getPtrTy(), false));
    first_slot_ = add_thread_local(module_, builder.getPtrTy(), "perfcast.slots");
  }
  return fetch_or_attach(first_slot_, attach_, before);
}

void Slots::tick(Instruction* before, Value* first, SiteId loop, Value* count) {
  IRBuilder<> builder(before);
  if (!tick_) {
    tick_ = declare_stub(
        module_, "perfcast.tick",
        FunctionType::get(builder.getVoidTy(), {builder.getInt32Ty(), builder.getPtrTy()}, false));
    IRBuilder<> body(BasicBlock::Create(module_.getContext(), "", tick_));
    call_if_present(body, trace::tick_symbol, body.getVoidTy(),
                    {descriptor_, tick_->getArg(0), tick_->getArg(1)});
    body.CreateRetVoid();
  }
  Value* other_bits = builder.CreateAnd(count, builder.CreateSub(count, builder.getInt64(1)));
  call_seldom(builder.CreateIsNull(other_bits), before, tick_, {builder.getInt32(index(loop)), first});
}

void Slots::define_attach() {
  IRBuilder<> builder(BasicBlock::Create(module_.getContext(), "", attach_));
  Value* given = call_if_present(builder, trace::attach_symbol, builder.getPtrTy(), {descriptor_});

  const uint64_t row = alignTo(order_.size(), slots_in_two_lines);
  const uint64_t rows = std::clamp<uint64_t>(most_spare_slots / row, 1, most_spare_rows);
  GlobalVariable* spare =
      add_global(module_, Constant::getNullValue(ArrayType::get(builder.getInt64Ty(), rows * row)), false,
                 "perfcast.spare");
  spare->setAlignment(Align(slots_in_two_lines * sizeof(uint64_t)));
  GlobalVariable* threads = add_global(module_, builder.getInt32(0), false, "perfcast.threads");
  Value* thread = builder.CreateAtomicRMW(AtomicRMWInst::Add, threads, builder.getInt32(1), Align(4),
                                          AtomicOrdering::Monotonic);
  Value* start = builder.CreateMul(builder.CreateURem(thread, builder.getInt32(rows)), builder.getInt32(row));
  Value* first = builder.CreateSelect(builder.CreateIsNull(given),
                                      builder.CreateGEP(builder.getInt64Ty(), spare, start), given);
  builder.CreateStore(first, builder.CreateThreadLocalAddress(first_slot_));
  builder.CreateRet(first);
}

Constant* Slots::describe(uint64_t fingerprint) {
  StringTable strings;
  IRBuilder<> builder(module_.getContext());
  const auto offset = [&](const std::string& text) { return builder.getInt32(strings.offset(text)); };
  offset(SourceOrigin(module_).source_path());

  auto* layout = StructType::get(builder.getInt32Ty(), builder.getInt32Ty(), builder.getInt32Ty(),
                                 builder.getInt8Ty(), builder.getInt8Ty());
  std::vector<Constant*> rows;
  for (const SiteId id : order_) {
    const NamedSite& site = sites_[id];
    rows.push_back(
        ConstantStruct::get(layout, {offset(site.name), offset(site.file), builder.getInt32(site.line),
                                     builder.getInt8(static_cast<uint8_t>(site.kind)),
                                     builder.getInt8(static_cast<uint8_t>(site.role))}));
  }
  return ConstantStruct::get(
      cast<StructType>(descriptor_->getValueType()),
      {ConstantPointerNull::get(builder.getPtrTy()),
       add_global(module_, ConstantArray::get(ArrayType::get(layout, rows.size()), rows), true,
                  "perfcast.sites"),
       strings.emit(module_), builder.getInt64(fingerprint), builder.getInt32(rows.size()),
       builder.getInt32(strings.bytes())});
}

void Slots::finish(uint64_t fingerprint) {
  if (attach_) define_attach();
  descriptor_->setInitializer(describe(fingerprint));
  register_at_start(descriptor_, trace::register_symbol);
}

}  // namespace perfcast::pass
