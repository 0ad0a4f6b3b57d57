// Time by layer, and the ranks' imbalance.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/statistics.h"
#include "collector/profile/costs.h"
#include "instrument/trace/system_features.h"
#include "report/sections.h"
#include "report/wording.h"

namespace perfcast::report {
namespace {

constexpr size_t most_layer_bars = 12;

// Seconds in the mean rank.
struct LayerSeconds {
  double whole = 0;
  double compute = 0;
  double mpi = 0;
  double gpu = 0;  // beside the others, and no part of the whole
  size_t runs = 0;

  void operator+=(const LayerSeconds& other) {
    *this = {whole + other.whole, compute + other.compute, mpi + other.mpi, gpu + other.gpu,
             runs + other.runs};
  }
};

std::optional<LayerSeconds> layers_of(const base::Run& run, const collector::Profile& profile) {
  const auto mean = [&](const char* name) -> std::optional<double> {
    const collector::Feature* found = collector::find_feature(profile, name);
    return found ? std::optional(found->sum / std::max(profile.ranks, 1)) : std::nullopt;
  };
  const auto mpi = mean(collector::mpi_seconds);
  const auto gpu = mean(trace::gpu_seconds);
  if (!(mpi || gpu) || !(run.seconds > 0.0)) return std::nullopt;
  const double compute = mean(collector::compute_seconds).value_or(*run.seconds);
  return LayerSeconds{std::max(*run.seconds, compute + mpi.value_or(0)), compute, mpi.value_or(0),
                      gpu.value_or(0), 1};
}

std::vector<Figure> layer_figures(const std::map<int, LayerSeconds>& by_ranks, const LayerSeconds& total) {
  PlotAxis ranks{"ranks"};
  PlotSeries compute{total.gpu > 0 ? "computation, or waiting for the GPU" : "computation", Mark::bars,
                     Colour::blue};
  PlotSeries mpi{"MPI", Mark::bars, Colour::amber};
  PlotSeries rest{"starting and ending", Mark::bars, Colour::grey};
  PlotSeries gpu{"GPU", Mark::bars, Colour::purple};
  for (const auto& [count, sum] : base::evenly_chosen(
           std::vector<std::pair<int, LayerSeconds>>(by_ranks.begin(), by_ranks.end()), most_layer_bars)) {
    const auto add = [&ranks, layers = sum](PlotSeries& series, double seconds) {
      series.points.push_back(
          {static_cast<double>(ranks.categories.size()), seconds / layers.whole,
           fmt::format("{} a run, over {}", time_text(seconds / static_cast<double>(layers.runs)),
                       tally(layers.runs, "run"))});
    };
    add(compute, sum.compute);
    add(mpi, sum.mpi);
    add(rest, std::max(sum.whole - sum.compute - sum.mpi, 0.0));
    add(gpu, sum.gpu);
    ranks.categories.push_back(tally(count, "rank"));
  }
  const PlotAxis share{"share of the wall time", Unit::fraction};
  std::vector<Figure> figures;
  if (total.mpi > 0) {
    figures.push_back(
        {"Where a rank's time goes",
         fmt::format("The mean rank, over {}. MPI includes waiting for other ranks. Starting and "
                     "ending covers the launcher, MPI_Init and MPI_Finalize.",
                     tally(total.runs, "successful run")),
         Plot{ranks, share, {compute, mpi, rest}, "", true}});
  }
  if (total.gpu > 0) {
    figures.push_back({"How busy the GPU is",
                       "The time in which a rank had a kernel or a copy running, beside its own work.",
                       Plot{ranks, share, {gpu}}});
  }
  return figures;
}

void add_imbalance(Section& section, const AppData& app) {
  std::map<int, std::vector<PlotPoint>> by_ranks;
  std::vector<double> all;
  for (const auto& [index, profile] : app.sample) {
    const collector::Feature* compute = collector::find_feature(profile, collector::compute_seconds);
    if (profile.ranks < 2 || !compute || compute->sum <= 0) continue;
    all.push_back(std::max(compute->max * profile.ranks / compute->sum - 1, 0.0));
    by_ranks[profile.ranks].push_back(
        {*app.runs[index].seconds, all.back(),
         fmt::format("{} ({})", run_text(app.runs[index]), tally(profile.ranks, "rank"))});
  }
  if (all.empty()) return;
  Plot plot{{"the run's time", Unit::seconds, true}, {"imbalance", Unit::fraction}};
  const bool apart = by_ranks.size() <= plain_colours;
  for (const auto& [ranks, points] : by_ranks) {
    if (apart || plot.series.empty())
      plot.series.push_back(
          {apart ? tally(ranks, "rank") : "runs", Mark::dots, static_cast<Colour>(plot.series.size())});
    std::ranges::copy(points, std::back_inserter(plot.series.back().points));
  }
  const std::string typical = share_text(base::median(all));
  section.figures.push_back(
      {"Imbalance",
       "How much longer the busiest rank computes than the mean one, for each run of several ranks.", plot});
  section.finding += fmt::format(" The busiest rank typically computes {} longer than the mean.", typical);
  section.facts.push_back({"Imbalance", typical, "busiest rank over the mean"});
}

}  // namespace

Section layers_section(const AppData& app) {
  Section section{"layers", "Time by layer"};
  std::map<int, LayerSeconds> by_ranks;
  LayerSeconds total;
  for (const auto& [index, profile] : app.sample) {
    const auto layers = layers_of(app.runs[index], profile);
    if (!layers) continue;
    by_ranks[profile.ranks] += *layers;
    total += *layers;
  }
  section.figures = layer_figures(by_ranks, total);
  if (section.figures.empty()) return section;
  const auto& [ranks, widest] = *by_ranks.rbegin();
  const std::string with = "with " + tally(ranks, "rank");
  if (total.mpi > 0) {
    section.finding =
        fmt::format("Computation takes {} of the time {}, MPI {}, and starting and ending the rest.",
                    share_text(widest.compute / widest.whole), with, share_text(widest.mpi / widest.whole));
    section.facts.push_back({"Time in MPI", share_text(widest.mpi / widest.whole), with});
  }
  if (total.gpu > 0) {
    section.finding +=
        fmt::format(" The GPU is busy for {} of the time {}.", share_text(widest.gpu / widest.whole), with);
    section.facts.push_back({"GPU busy", share_text(widest.gpu / widest.whole), with});
  }
  add_imbalance(section, app);
  return section;
}

}  // namespace perfcast::report
