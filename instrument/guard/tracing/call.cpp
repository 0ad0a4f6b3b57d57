#include "instrument/guard/tracing/call.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <bit>
#include <cstring>

#include "instrument/guard/system.h"

namespace perfcast::guard {
namespace {

constexpr size_t smallest_buffer_bytes = 16 << 10;

void map_buffer(Thread& thread, const Registers& entry, size_t bytes) {
  const size_t size = std::bit_ceil(std::max(bytes, smallest_buffer_bytes));
  const std::array<uint64_t, 6> arguments{
      0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, ~uint64_t{0}, 0};
  Registers mapping = entry;
  mapping.set_number(SYS_mmap);
  for (int index = 0; index < std::ssize(arguments); ++index) mapping.set_argument(index, arguments[index]);
  mapping.store(thread.id);
  const auto keep = [&thread, size](long address) {
    if (address < 0) throw Errno{ENOMEM};
    thread.buffer = {static_cast<uint64_t>(address), size};
    return address;
  };
  thread.pending = {entry, keep, true};
}

}  // namespace

void SystemCall::become(long number) {
  changed_.set_number(number);
  is_changed_ = true;
}

void SystemCall::set(int index, uint64_t value) {
  changed_.set_argument(index, value);
  is_changed_ = true;
}

size_t SystemCall::append(std::string_view bytes) {
  bytes_.append(-bytes_.size() % sizeof(uint64_t), '\0');
  const size_t offset = bytes_.size();
  bytes_.append(bytes);
  return offset;
}

void SystemCall::set_bytes(int index, std::string_view bytes) { argument_offsets_[index] = append(bytes); }

void SystemCall::set_texts(int index, const std::vector<std::string>& texts) {
  std::vector<uint64_t> offsets;
  offsets.reserve(texts.size());
  for (const std::string& text : texts) offsets.push_back(append({text.c_str(), text.size() + 1}));
  argument_offsets_[index] = append("");
  for (const uint64_t offset : offsets) pointer_offsets_.push_back(append(bytes_of(offset)));
  append(bytes_of(uint64_t{0}));
}

bool SystemCall::has_buffer() {
  if (thread_.buffer.size >= bytes_.size()) return true;
  std::vector<Buffer>& spares = *process().spare_buffers;
  if (thread_.buffer.size > 0) spares.push_back(std::exchange(thread_.buffer, {}));
  const auto found =
      std::ranges::find_if(spares, [&](const Buffer& spare) { return spare.size >= bytes_.size(); });
  if (found == spares.end()) return false;
  thread_.buffer = *found;
  spares.erase(found);
  return true;
}

void SystemCall::repeat() {
  entry_.repeat_call();
  entry_.store(thread());
}

bool SystemCall::carry_out() {
  if (answer_) {
    entry_.set_number(-1);
    entry_.set_result(*answer_);
    entry_.store(thread());
    return true;
  }
  if (!bytes_.empty()) {
    if (!has_buffer()) {
      map_buffer(thread_, entry_, bytes_.size());
      return false;
    }
    const uint64_t base = thread_.buffer.address;
    for (const size_t at : pointer_offsets_) {
      uint64_t pointer = 0;
      std::memcpy(&pointer, &bytes_[at], sizeof pointer);
      bytes_.replace(at, sizeof pointer, bytes_of(pointer + base));
    }
    write_bytes(thread(), base, bytes_);
    for (const auto& [index, offset] : argument_offsets_) set(index, base + offset);
  }
  if (is_changed_) changed_.store(thread());
  if (is_changed_ || finish_) thread_.pending = {entry_, std::move(finish_)};
  return true;
}

void run_errand(Thread& thread) {
  for (; !thread.errands.empty(); thread.errands.pop_front()) {
    SystemCall call(thread);
    thread.errands.front()(call);
    if (call.is_untouched()) continue;
    if (call.carry_out()) thread.errands.pop_front();
    thread.pending->is_errand = true;
    return;
  }
}

void finish_call(Thread& thread) {
  auto [registers, finish, is_errand] = *std::exchange(thread.pending, std::nullopt);
  long result = Registers(thread.id).result();
  try {
    if (finish) result = finish(result);
  } catch (const Errno& failure) {
    result = -failure.number;
    is_errand = false;
    thread.errands.clear();
  }
  if (is_errand) {
    registers.repeat_call();
  } else {
    registers.set_result(result);
  }
  registers.store(thread.id);
}

}  // namespace perfcast::guard
