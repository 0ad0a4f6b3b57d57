// Made laws of run time, each with a few noisy runs, for asking a model about larger sizes than it has seen.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "models/regression/regression.h"

namespace perfcast::bench {

inline constexpr std::array<std::string_view, 10> law_families = {
    "clean power", "power",    "sum",      "sum of inputs", "exponential",
    "cliff",       "start-up", "few runs", "scaling",       "unseen cliff"};

// Of the largest trained size.
inline constexpr std::array<double, 4> asked_multiples = {1, 3, 10, 30};

// How a model's answers fared against true runs.
struct Tally {
  double asked = 0;
  double inside = 0;           // the 90% interval
  double held = 0;             // of the limits given
  std::vector<double> errors;  // the factor between prediction and truth, either way
  std::vector<double> widths;  // high over low
  std::vector<double> limits;  // over the truth, where one was given

  void add(const models::Prediction& prediction, double seconds);
  void add(const Tally& other);
  double share_held() const { return held / static_cast<double>(limits.size()); }
  double share_withheld() const { return 1 - static_cast<double>(limits.size()) / asked; }
};

using Tallies = std::array<Tally, asked_multiples.size()>;

// Draws a law of the family with its runs, fits a model, and asks it at each multiple.
void try_law(std::string_view family, uint64_t seed, Tallies& tallies);

}  // namespace perfcast::bench
