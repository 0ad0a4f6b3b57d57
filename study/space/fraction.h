// Exact arithmetic on numbers as they are written, so that 0.1 + 0.2 is 0.3.
#pragma once

#include <compare>

namespace perfcast::study {

// A number whose numerator or denominator would pass 38 digits is a plain double, as are the results from it.
class Fraction {
 public:
  // The shortest decimal that reads as this double.
  explicit Fraction(double value);

  double value() const;
  bool is_zero() const { return is_exact() ? numerator_ == 0 : inexact_ == 0; }

  Fraction operator-() const;
  Fraction operator+(const Fraction& other) const;
  Fraction operator-(const Fraction& other) const { return *this + -other; }
  Fraction operator*(const Fraction& other) const;
  Fraction operator/(const Fraction& other) const;
  Fraction floor() const;
  // Exact for a whole exponent.
  Fraction power(const Fraction& exponent) const;

  std::partial_ordering operator<=>(const Fraction& other) const;
  bool operator==(const Fraction& other) const { return std::is_eq(*this <=> other); }

 private:
  __extension__ using Whole = __int128;

  Fraction(Whole numerator, Whole denominator);
  static Fraction inexact(double value);
  bool is_exact() const { return denominator_ != 0; }

  Whole numerator_ = 0;
  Whole denominator_ = 0;  // above zero and in lowest terms; 0 where the number is inexact
  double inexact_ = 0;
};

}  // namespace perfcast::study
