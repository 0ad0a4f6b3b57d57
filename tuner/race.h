// Racing (Maron and Moore, 1994): rounds in which a few trials each run once more, replayed from the history.
// What a round's runs share, such as the machine's load, cancels out of their comparison.
#pragma once

#include <string_view>

#include "study/history.h"
#include "tuner/standings.h"

namespace perfcast::tuner {

struct Entrant {
  const study::Trial* trial = nullptr;
  double first_cost = 0;      // from the search
  double run_seconds = 0;     // what a run took before the check
  std::vector<double> costs;  // one for each round that it has run in
};

// The trial with those of its latest repeats that had this purpose.
Entrant entrant_of(const study::Trial& trial, std::string_view purpose, const study::History& history,
                   const CostScale& scale);

// By how much the first cost more than the second, in each round that both have run in.
std::vector<double> differences(const Entrant& first, const Entrant& second);

// Whether each gave exactly its first value again, as a count of iterations does.
bool repeats_exactly(const std::vector<Entrant>& entrants);

// Those who have yet to run in a round, from 0. Every other round runs backwards, which cancels a steady
// drift.
std::vector<const study::Trial*> due_in(size_t round, const std::vector<Entrant>& entrants);

struct Race {
  std::vector<Entrant> left;  // the best first
  std::vector<const study::Trial*> ties;
  std::vector<const study::Trial*> due;  // empty when it is over
  bool is_between_rounds = true;
  bool is_decided = false;
};

// Entrants come in the search's order. Those clearly behind drop out, and the field narrows in any case.
Race replay_race(const std::vector<Entrant>& entrants);

}  // namespace perfcast::tuner
