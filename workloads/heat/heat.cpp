// A job of several phases, for the demo: heat spreads over a plate from a few sources.
//   heat SIDE STEPS
// It lays the sources out, takes explicit steps with a report now and then, and ends with a cosine transform.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numbers>
#include <vector>

namespace {

using Plate = std::vector<double>;

constexpr int sources = 1500;
constexpr int steps_per_report = 500;
constexpr int modes = 32;

[[gnu::noinline]] void add_source(Plate& plate, int side, int source) {
  const double x = side * std::fmod(source * std::numbers::phi, 1.0);
  const double y = side * std::fmod(source * std::numbers::sqrt2, 1.0);
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column)
      plate[row * side + column] += 1 / (1 + std::hypot(row - y, column - x));
  }
}

[[gnu::noinline]] void lay_out(Plate& plate, int side) {
  for (int source = 0; source < sources; ++source) add_source(plate, side, source);
}

[[gnu::noinline]] void diffuse(const Plate& from, Plate& to, int side) {
  for (int row = 1; row < side - 1; ++row) {
    for (int cell = row * side + 1; cell < (row + 1) * side - 1; ++cell)
      to[cell] = 0.2 * (from[cell] + from[cell - 1] + from[cell + 1] + from[cell - side] + from[cell + side]);
  }
}

[[gnu::noinline]] void report_median(Plate plate, int step) {
  std::ranges::sort(plate);
  std::printf("step %d: median %g\n", step, plate[plate.size() / 2]);
}

[[gnu::noinline]] void evolve(Plate& plate, int side, int steps) {
  Plate next = plate;
  for (int step = 1; step <= steps; ++step) {
    diffuse(plate, next, side);
    plate.swap(next);
    if (step % steps_per_report == 0) report_median(plate, step);
  }
}

[[gnu::noinline]] double amplitude(const Plate& plate, int side, int mode) {
  const auto [down, across] = std::div(mode, modes);
  const double turn = std::numbers::pi / side;
  double sum = 0;
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column)
      sum += plate[row * side + column] * std::cos(turn * down * row) * std::cos(turn * across * column);
  }
  return sum / side / side;
}

[[gnu::noinline]] double transform(const Plate& plate, int side) {
  double energy = 0;
  for (int mode = 0; mode < modes * modes; ++mode) energy += std::pow(amplitude(plate, side, mode), 2);
  return energy;
}

}  // namespace

int main(int argc, char** argv) {
  constexpr long largest_side = 20'000;
  constexpr long most_steps = 1'000'000'000;
  const long side = argc == 3 ? std::strtol(argv[1], nullptr, 10) : 0;
  const long steps = argc == 3 ? std::strtol(argv[2], nullptr, 10) : 0;
  if (side < 3 || side > largest_side || steps < 1 || steps > most_steps) {
    std::fputs("usage: heat SIDE STEPS\n", stderr);
    return 2;
  }
  Plate plate(side * side);
  lay_out(plate, static_cast<int>(side));
  evolve(plate, static_cast<int>(side), static_cast<int>(steps));
  std::printf("energy of the lowest modes: %g\n", transform(plate, static_cast<int>(side)));
}
