// Random numbers for made inputs, and the hash under them: SplitMix64 (Steele, Lea and Flood, 2014).
// Unlike the standard engines it is free to seed for each row, so any number of ranks makes the same input.
#pragma once

#include <cstdint>

namespace perfcast::workloads {

constexpr uint64_t mix(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

constexpr uint64_t golden_ratio_bits = 0x9E3779B97F4A7C15;

// Takes one more value into a hash. The order matters.
constexpr uint64_t mix(uint64_t hash, uint64_t value) { return mix(mix(hash + golden_ratio_bits) + value); }

class SeededRandom {
 public:
  SeededRandom(uint64_t seed, uint64_t stream) : state_(mix(mix(seed) + stream)) {}

  uint64_t bits() { return mix(state_ += golden_ratio_bits); }
  // From 0 up to, but not including, 1.
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  uint64_t below(uint64_t limit) { return bits() % limit; }

 private:
  uint64_t state_;
};

}  // namespace perfcast::workloads
