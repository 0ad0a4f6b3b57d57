// A number that is not negative, with an exponent of 64 bits. Cuts' weights reach 2^N for N points, and sums
// of logarithms would cost an exp and a log at every node of every particle's tree.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

namespace perfcast::workloads::bsp {

// factor * 2^exponent. The factor of a sum is not brought back below 2: it grows only with the terms' number.
struct Weight {
  double factor = 0;
  int64_t exponent = -(int64_t{1} << 62);

  static Weight of_log(double log) {
    const double whole = std::floor(log / std::numbers::ln2);
    return {std::exp(log - whole * std::numbers::ln2), static_cast<int64_t>(whole)};
  }

  bool is_zero() const { return factor == 0; }
  double log() const { return std::log(factor) + static_cast<double>(exponent) * std::numbers::ln2; }

  // Its factor for an exponent that is no smaller.
  double factor_at(int64_t larger) const {
    const int64_t biased = 1023 + exponent - larger;
    return factor * std::bit_cast<double>((biased & ~(biased >> 63)) << 52);  // 0 below 0, with no branch
  }

  Weight operator+(const Weight& other) const {
    const int64_t larger = exponent > other.exponent ? exponent : other.exponent;
    return {factor_at(larger) + other.factor_at(larger), larger};
  }

  // Its part of a sum that includes it: exactly 0 or 1 where it, or the rest, is zero.
  float share_of(const Weight& sum) const {
    return static_cast<float>(factor_at(sum.exponent) / (sum.factor + std::numeric_limits<double>::min()));
  }
};

}  // namespace perfcast::workloads::bsp
