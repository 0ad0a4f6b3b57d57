// What a run's time went to: its loops and functions, MPI calls and GPU kernels, in one form.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collector/profile/profile.h"

namespace perfcast::collector {

// A kernel runs beside the others. `rest` is what they leave of the wall time.
enum class Layer { place, mpi, gpu, rest };
inline constexpr const char* layer_names[] = {"place", "mpi", "gpu", "rest"};

struct Cost {
  Layer layer = Layer::place;
  std::string name;  // a place's is without its file
  std::string file;
  unsigned line = 0;
  double seconds = 0;           // in the mean rank
  double max_seconds = 0;       // in the rank that spent most
  std::optional<double> count;  // iterations, calls, launches or copies, summed over ranks
};

// The largest first.
std::vector<Cost> costs(const Profile& profile);

// "heat.c:42"; empty without a file.
std::string source_line(const std::string& file, unsigned line);

// The name of a feature or a place, without the file that it starts with.
std::string name_in_file(const std::string& name, const std::string& file);

// Null if the run has none of that name.
const Feature* find_feature(const Profile& profile, std::string_view name);

}  // namespace perfcast::collector
