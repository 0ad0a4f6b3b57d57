// Where a run's time went, by loop and function.
//
// A profile carries these times among its features, so that they are stored with them. They are no features
// to a user or a model: whatever lists features leaves out those for which is_place_time holds.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "collector/profile/profile.h"

namespace perfcast::trace {
struct PlaceTime;
}

namespace perfcast::collector {

// A loop, a function or an OpenMP region. Times are wall time in a rank, as the mean over ranks.
struct Place {
  std::string name;  // "heat.c:solve", or a loop's name as a feature: "heat.c:solve:for(i<n)"
  std::string function;
  std::string file;
  unsigned line = 0;
  bool is_loop = false;
  double seconds = 0;         // its own: in no place within it, and not in MPI
  double max_seconds = 0;     // the same, in the rank that spent most
  double mpi_seconds = 0;     // in the MPI calls that it makes itself
  double total_seconds = 0;   // with all that it holds or calls
  double thread_seconds = 0;  // `seconds`, summed over a rank's threads
};

// Most time of its own first. Empty for a lean build and for a program that was not instrumented.
std::vector<Place> places(const Profile& profile);

inline bool is_place_time(const Feature& feature) {
  return feature.kind == trace::Kind::system && !feature.file.empty();
}

// The names under which a profile carries a place's times, with those times that are not zero.
std::vector<std::pair<std::string, double>> times_by_name(const trace::PlaceTime& place);

}  // namespace perfcast::collector
