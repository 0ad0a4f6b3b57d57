// The seccomp filter, which stops a thread for its supervisor at the listed calls and lets all others pass.
#pragma once

#include <cstdint>
#include <span>

namespace perfcast::guard {

// The call is stopped where `(argument & mask) == value`, or with `is_negated` where it is not. By default,
// always.
struct Condition {
  int argument = 0;
  uint32_t mask = 0;
  uint32_t value = 0;
  bool is_negated = false;
};

struct FilterRule {
  long number;
  Condition condition;
};

// The message of a stop at a call of another instruction set, such as that of a 32-bit program.
inline constexpr uint16_t foreign_call = 0xffff;

// For this process and all that descend from it. A stop's message is the index of its rule. A call that is
// newer than the guard fails with ENOSYS. Returns whether it worked.
bool install_filter(std::span<const FilterRule> rules);

}  // namespace perfcast::guard
