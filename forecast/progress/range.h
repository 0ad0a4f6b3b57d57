// An uncertain positive amount, and how several accounts of it become one.
#pragma once

#include <vector>

namespace perfcast::models {

struct Range {
  double low = 0;
  double middle = 0;  // the median
  double high = 0;
  double limit = 0;  // a one-sided 99% bound
};

// What one account gives: a log-normal amount, and the weight of that account among the others.
struct Account {
  double amount = 0;
  double spread = 0;  // a standard deviation of its logarithm
  double weight = 1;
};

// The quantiles of their mixture. It needs an account with a weight above 0.
Range range_of(std::vector<Account> accounts, double confidence);

Range exactly(double amount);

// Of whichever comes first.
Range earliest(const Range& one, const Range& other);

// `range`, with the independent doubt of a factor whose own range is given.
Range widened(const Range& range, const Range& factor);

}  // namespace perfcast::models
