#include "study/space/fraction.h"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>

namespace perfcast::study {
namespace {

constexpr double largest_whole_double = 0x1p53;
constexpr int largest_exact_exponent = 128;

// Whether the result fits, with room for its negative.
template <typename Whole>
bool product_fits(Whole a, Whole b, Whole& result) {
  Whole negative = 0;
  return !__builtin_mul_overflow(a, b, &result) && !__builtin_sub_overflow(0, result, &negative);
}

// std::gcd takes no 128 bits in standard C++.
template <typename Whole>
Whole common_divisor(Whole a, Whole b) {
  if (a < 0) a = -a;
  while (b != 0 && (a > INT64_MAX || b > INT64_MAX)) a = std::exchange(b, a % b);
  return b == 0 ? a : std::gcd(static_cast<int64_t>(a), static_cast<int64_t>(b));
}

}  // namespace

Fraction::Fraction(Whole numerator, Whole denominator) : numerator_(numerator), denominator_(denominator) {
  if (denominator <= 1) return;
  const Whole common = common_divisor(numerator, denominator);
  numerator_ /= common;
  denominator_ /= common;
}

Fraction::Fraction(double value) : inexact_(value) {
  if (std::abs(value) <= largest_whole_double && value == std::floor(value)) {
    numerator_ = static_cast<int64_t>(value);
    denominator_ = 1;
    return;
  }
  if (!std::isfinite(value)) return;
  std::array<char, 32> text{};
  const char* end =
      std::to_chars(text.begin(), text.end(), std::abs(value), std::chars_format::scientific).ptr;
  Whole digits = 0;
  int places = -1;
  const char* letter = text.data();
  for (; *letter != 'e'; ++letter) {
    if (*letter == '.') continue;
    digits = 10 * digits + (*letter - '0');
    ++places;
  }
  int exponent = 0;
  std::from_chars(letter + (letter[1] == '+' ? 2 : 1), end, exponent);
  Whole denominator = 1;
  Whole& scaled = exponent < places ? denominator : digits;
  for (int i = std::abs(exponent - places); i > 0; --i) {
    if (!product_fits(scaled, Whole{10}, scaled)) return;
  }
  *this = {value < 0 ? -digits : digits, denominator};
}

Fraction Fraction::inexact(double value) {
  Fraction number(0, 0);
  number.inexact_ = value;
  return number;
}

double Fraction::value() const {
  if (!is_exact()) return inexact_;
  const auto numerator = static_cast<double>(numerator_);
  const auto denominator = static_cast<double>(denominator_);
  // A quotient of two exact doubles is the nearest double.
  if (std::abs(numerator) <= largest_whole_double && denominator <= largest_whole_double)
    return numerator / denominator;
  return static_cast<double>(static_cast<long double>(numerator_) / static_cast<long double>(denominator_));
}

Fraction Fraction::operator-() const {
  Fraction negative = *this;
  negative.numerator_ = -numerator_;
  negative.inexact_ = -inexact_;
  return negative;
}

Fraction Fraction::operator+(const Fraction& other) const {
  if (is_exact() && other.is_exact()) {
    const bool are_alike = denominator_ == other.denominator_;
    const Whole common = are_alike ? 0 : common_divisor(denominator_, other.denominator_);
    const Whole widening = are_alike ? 1 : other.denominator_ / common;
    Whole mine = 0;
    Whole others = 0;
    Whole sum = 0;
    Whole denominator = 0;
    if (product_fits(numerator_, widening, mine) &&
        product_fits(other.numerator_, are_alike ? 1 : denominator_ / common, others) &&
        !__builtin_add_overflow(mine, others, &sum) && product_fits(sum, Whole{1}, sum) &&
        product_fits(denominator_, widening, denominator))
      return {sum, denominator};
  }
  return inexact(value() + other.value());
}

Fraction Fraction::operator*(const Fraction& other) const {
  Whole numerator = 0;
  Whole denominator = 0;
  if (is_exact() && other.is_exact() && product_fits(numerator_, other.numerator_, numerator) &&
      product_fits(denominator_, other.denominator_, denominator))
    return {numerator, denominator};
  return inexact(value() * other.value());
}

Fraction Fraction::operator/(const Fraction& other) const {
  if (!is_exact() || !other.is_exact() || other.is_zero()) return inexact(value() / other.value());
  const int sign = other.numerator_ < 0 ? -1 : 1;
  return *this * Fraction(sign * other.denominator_, sign * other.numerator_);
}

Fraction Fraction::floor() const {
  if (!is_exact()) return inexact(std::floor(inexact_));
  return {numerator_ / denominator_ - (numerator_ % denominator_ < 0 ? 1 : 0), 1};
}

Fraction Fraction::power(const Fraction& exponent) const {
  const double times = std::abs(exponent.value());
  if (exponent.denominator_ == 1 && times <= largest_exact_exponent) {
    Fraction product(1);
    for (int i = 0; i < static_cast<int>(times); ++i) product = product * *this;
    if (product.is_exact()) return exponent.numerator_ < 0 ? Fraction(1) / product : product;
  }
  return Fraction(std::pow(value(), exponent.value()));
}

std::partial_ordering Fraction::operator<=>(const Fraction& other) const {
  Whole mine = 0;
  Whole others = 0;
  if (is_exact() && other.is_exact() && product_fits(numerator_, other.denominator_, mine) &&
      product_fits(other.numerator_, denominator_, others))
    return mine <=> others;
  return value() <=> other.value();
}

}  // namespace perfcast::study
