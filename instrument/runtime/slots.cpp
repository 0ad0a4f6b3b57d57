#include "instrument/runtime/slots.h"

#include <pthread.h>

#include <bit>
#include <cmath>

#include "instrument/runtime/arena.h"

namespace perfcast::runtime {

struct SlotBlock {
  SlotBlock* older;  // in the same module
  SlotBlock* same_thread;
  std::atomic<bool> taken;
  uint64_t* slots;
};

namespace {

constexpr uint64_t unset = ~uint64_t{0};  // A NaN.

pthread_key_t thread_blocks;

void release_blocks(void* first) {
  for (auto* block = static_cast<SlotBlock*>(first); block;) {
    SlotBlock* next = block->same_thread;
    block->taken = false;
    block = next;
  }
}

SlotBlock* add_block(ModuleState& state) {
  const trace::Module& module = state.module;
  auto* block =
      static_cast<SlotBlock*>(allocate_bytes(sizeof(SlotBlock) + module.site_count * sizeof(uint64_t)));
  if (!block) return nullptr;
  block->slots = reinterpret_cast<uint64_t*>(block + 1);
  for (uint32_t i = 0; i < module.site_count; ++i) {
    if (module.sites[i].kind == trace::Kind::value) block->slots[i] = unset;
  }
  block->taken = true;
  block->older = state.blocks.load();
  while (!state.blocks.compare_exchange_weak(block->older, block)) {
  }
  return block;
}

}  // namespace

void watch_threads() { pthread_key_create(&thread_blocks, release_blocks); }

ModuleState* module_state(trace::Module* module) {
  const std::atomic_ref<void*> shared(module->state);
  void* known = shared.load();
  if (known) return static_cast<ModuleState*>(known);
  auto* state = allocate<ModuleState>();
  if (!state) return nullptr;
  state->module = *module;
  state->module.sites = copy(module->sites, module->site_count);
  state->module.strings = copy(module->strings, module->string_bytes);
  if (!state->module.sites || !state->module.strings) return nullptr;
  return shared.compare_exchange_strong(known, state) ? state : static_cast<ModuleState*>(known);
}

uint64_t* take_slots(ModuleState& state) {
  SlotBlock* block = state.blocks.load();
  while (block && block->taken.exchange(true)) block = block->older;
  if (!block) block = add_block(state);
  if (!block) return nullptr;
  block->same_thread = static_cast<SlotBlock*>(pthread_getspecific(thread_blocks));
  pthread_setspecific(thread_blocks, block);
  return block->slots;
}

void read_slots(const ModuleState& state, double* totals) {
  const trace::Module& module = state.module;
  for (uint32_t i = 0; i < module.site_count; ++i) totals[i] = NAN;
  for (const SlotBlock* block = state.blocks.load(); block; block = block->older) {
    for (uint32_t i = 0; i < module.site_count; ++i) {
      const uint64_t slot = std::atomic_ref(block->slots[i]).load(std::memory_order_relaxed);
      if (module.sites[i].kind == trace::Kind::value) {
        // Looking at the bits raises no floating-point exception, which the job may have set to trap.
        constexpr uint64_t exponent = uint64_t{0x7FF} << 52;
        if ((slot & exponent) != exponent) totals[i] = std::bit_cast<double>(slot);
      } else if (slot != 0) {
        totals[i] = (std::isnan(totals[i]) ? 0 : totals[i]) + static_cast<double>(slot);
      }
    }
  }
}

void forget_counts(const ModuleState& state) {
  for (const SlotBlock* block = state.blocks.load(); block; block = block->older) {
    for (uint32_t i = 0; i < state.module.site_count; ++i) {
      if (state.module.sites[i].kind != trace::Kind::value && block->slots[i] != 0) block->slots[i] = 0;
    }
  }
}

}  // namespace perfcast::runtime
