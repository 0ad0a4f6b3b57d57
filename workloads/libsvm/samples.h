// Labelled sparse rows of two classes, and the reader of LIBSVM's format. Each rank keeps only its share.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace perfcast::workloads {

// A rank holds the rows whose place, from 0, is its rank modulo the number of ranks.
struct Samples {
  uint64_t total = 0;              // rows of all ranks
  std::vector<double> labels;      // +1 or -1
  std::vector<size_t> starts{0};   // of each row in the next two, then their size
  std::vector<uint64_t> features;  // the file's own ids, ascending within a row
  std::vector<double> values;      // none is 0

  size_t size() const { return labels.size(); }
};

// The labels that -1 and +1 stand for: of two numbers, or else of two words, the greater is +1.
struct Classes {
  std::string negative;
  std::string positive;
};

struct TrainingSet {
  Samples samples;
  Classes classes;
};

// Both are collective, and throw BadInput with the name and line of a fault.
TrainingSet read_training_set(const std::string& path);
// Takes 0 for -1, or -1 for 0, where only the other is a class.
Samples read_test_set(const std::string& path, const Classes& classes);

// Collective: a hash of all rows that is the same on any number of ranks.
uint64_t fingerprint(const Samples& samples);

}  // namespace perfcast::workloads
