// The values that each input took in training, and how far a question lies from them.
#pragma once

#include <string>
#include <vector>

#include "models/data/example.h"

namespace perfcast::models {

struct Domain {
  std::string input;
  bool has_numbers = false;
  double min = 0;
  double max = 0;
  // 0 if all numbers are positive. Otherwise the size below which the input's scale is linear.
  double knee = 0;
  std::vector<std::string> words;  // the commonest first
  bool sometimes_absent = false;

  bool varies() const;
  // Whether the value, or its absence, is of a kind that no run had.
  bool has_no_place(const Value* value) const;
  // The number on a logarithmic scale, on which a power law is a line. Always finite.
  double scaled(double number) const;
  double unscaled(double value) const;
};

// One for each input, by name.
std::vector<Domain> find_domains(const std::vector<Example>& examples);

// The same domains, but with only the values of the examples that finished.
std::vector<Domain> of_finished(std::vector<Domain> domains, std::vector<Example> examples);

// The input's value; null if it is absent or not a finite number.
const Value* find_value(const Inputs& inputs, const std::string& input);

// Only those that have a domain, and a value.
Inputs restricted(const Inputs& inputs, const std::vector<Domain>& domains);

struct Novelty {
  std::vector<std::string> outside;
  double distance = 0;  // beyond the trained ranges, in powers of e
  int unknowns = 0;     // inputs whose value has no place on a trained scale
};

Novelty measure_novelty(const std::vector<Domain>& domains, const Inputs& inputs);

// Throws BadInput for a word where the domain has only numbers.
void check_words(const std::vector<Domain>& domains, const Inputs& inputs);

}  // namespace perfcast::models
