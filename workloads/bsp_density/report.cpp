#include "workloads/bsp_density/report.h"

#include <fmt/format.h>

#include <limits>

#include "base/amount.h"
#include "base/json.h"
#include "workloads/program/world.h"

namespace perfcast::workloads::bsp {
namespace {

std::string_view mode_of(const DensityResult& outcome) {
  if (outcome.devices == 0) return "threads";
  return outcome.effort.host_tiles == 0 ? "distributed" : "collaborative";
}

double host_share_of(const Effort& effort) {
  return static_cast<double>(effort.host_tiles) /
         static_cast<double>(effort.host_tiles + effort.device_tiles);
}

using base::counted;

}  // namespace

std::string as_json(const DensityOptions& options, const DensityResult& outcome) {
  const Density& density = outcome.density;
  size_t marginal_regions = 0;
  for (const Marginal& marginal : density.marginals) marginal_regions += marginal.size();
  return base::json_line({{"regions", density.joint.size()},
                          {"test_log_likelihood", outcome.likelihoods.estimate},
                          {"marginals_log_likelihood", outcome.likelihoods.marginals},
                          {"true_log_likelihood", outcome.likelihoods.truth},
                          {"log_score", density.joint.score()},
                          {"marginal_regions", marginal_regions},
                          {"partition", fmt::format("{:016x}", density.fingerprint)},
                          {"points", density.joint.points},
                          {"dimensions", density.scales.size()},
                          {"test_points", outcome.test_points},
                          {"ties_spread", outcome.ties_spread},
                          {"device", options.hardware.cuda ? "cuda" : "cpu"},
                          {"mode", mode_of(outcome)},
                          {"ranks", rank_count()},
                          {"threads", options.threads},
                          {"devices", outcome.devices},
                          {"host_share", host_share_of(outcome.effort)},
                          {"batches", outcome.effort.batches},
                          {"queries", outcome.effort.queries},
                          {"seconds", outcome.seconds},
                          {"counting_seconds", outcome.effort.seconds}}) +
         "\n";
}

std::string as_text(const DensityResult& outcome) {
  const Density& density = outcome.density;
  std::string text = fmt::format("{} in {}: {} in {:.3f}s\n", counted(density.joint.points, "point"),
                                 counted(density.scales.size(), "dimension"),
                                 counted(density.joint.size(), "region"), outcome.seconds);
  if (outcome.devices > 0) {
    text += fmt::format("{} mode on {}; the host counted {:.0f}% of the points\n", mode_of(outcome),
                        counted(outcome.devices, "device"), 100 * host_share_of(outcome.effort));
  }
  if (outcome.ties_spread > 0)
    text += fmt::format("{} repeated values were read as rounded; see --ties\n", outcome.ties_spread);
  if (outcome.test_points == 0) return text + "evaluate the density with: --test CSV --out FILE\n";
  text += fmt::format("mean log density at {}\n", counted(outcome.test_points, "test point"));
  for (const auto& [name, mean] : {std::pair("the estimate", outcome.likelihoods.estimate),
                                   std::pair("its marginals alone", outcome.likelihoods.marginals),
                                   std::pair("the true density", outcome.likelihoods.truth)}) {
    if (!std::isnan(mean)) text += fmt::format("  {:<20}{:>12.4f}\n", name, mean);
  }
  return text;
}

void write_densities(OutputFile& file, std::span<const double> log_densities) {
  constexpr size_t bytes_per_write = 1 << 20;
  std::string text = "density,log_density\n";
  for (const double log_density : log_densities) {
    if (text.size() >= bytes_per_write) {
      file.append(text);
      text.clear();
    }
    const double density = std::min(std::exp(log_density), std::numeric_limits<double>::max());
    text += fmt::format("{},{}\n", density, log_density);
  }
  file.append(text);
  file.publish();
}

}  // namespace perfcast::workloads::bsp
