#include "workloads/bsp_density/report.h"

#include <fmt/format.h>

#include <limits>

#include "base/amount.h"
#include "workloads/distributed/world.h"
#include "workloads/program/output.h"

namespace perfcast::workloads::bsp {
namespace {

std::string_view mode_of(const Outcome& outcome) {
  if (outcome.devices == 0) return "threads";
  return outcome.effort.host_tiles == 0 ? "distributed" : "collaborative";
}

double host_share_of(const Effort& effort) {
  return static_cast<double>(effort.host_tiles) /
         static_cast<double>(effort.host_tiles + effort.device_tiles);
}

using base::counted;

}  // namespace

std::string as_json(const Options& options, const Outcome& outcome) {
  const Density& density = outcome.density;
  size_t marginal_regions = 0;
  for (const Marginal& marginal : density.marginals) marginal_regions += marginal.size();
  return Json()
      .add("regions", density.joint.size())
      .add("test_log_likelihood", outcome.likelihoods.estimate)
      .add("marginals_log_likelihood", outcome.likelihoods.marginals)
      .add("true_log_likelihood", outcome.likelihoods.truth)
      .add("log_score", density.joint.score())
      .add("marginal_regions", marginal_regions)
      .add("partition", fmt::format("{:016x}", density.fingerprint))
      .add("points", density.joint.points)
      .add("dimensions", density.scales.size())
      .add("test_points", outcome.test_points)
      .add("ties_spread", outcome.ties_spread)
      .add("device", options.hardware.cuda ? "cuda" : "cpu")
      .add("mode", mode_of(outcome))
      .add("ranks", rank_count())
      .add("threads", options.threads)
      .add("devices", outcome.devices)
      .add("host_share", host_share_of(outcome.effort))
      .add("batches", outcome.effort.batches)
      .add("queries", outcome.effort.queries)
      .add("seconds", outcome.seconds)
      .add("counting_seconds", outcome.effort.seconds)
      .line();
}

std::string as_text(const Outcome& outcome) {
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
      file.append(std::as_bytes(std::span(text)));
      text.clear();
    }
    const double density = std::min(std::exp(log_density), std::numeric_limits<double>::max());
    text += fmt::format("{},{}\n", density, log_density);
  }
  file.append(std::as_bytes(std::span(text)));
  file.publish();
}

}  // namespace perfcast::workloads::bsp
