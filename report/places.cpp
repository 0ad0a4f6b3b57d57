// One run's time by loop and function, by MPI call and by GPU kernel.
#include <fmt/format.h>

#include <algorithm>

#include "base/amount.h"
#include "collector/profile/costs.h"
#include "report/sections.h"
#include "report/wording.h"

namespace perfcast::report {
namespace {

using collector::Cost;
using collector::Layer;

constexpr size_t most_cost_rows = 12;

struct Listing {
  Layer layer;
  const char* title;
  const char* caption;
  const char* subject;
  const char* count;  // its column's name
};

constexpr Listing listings[] = {
    {Layer::place, "Loops and functions",
     "Each one's own time, without the loops and functions within it and without MPI.", "loop or function",
     "iterations"},
    {Layer::mpi, "MPI calls", "Waiting for other ranks is included. Calls are summed over ranks.", "call",
     "calls"},
    {Layer::gpu, "GPU kernels and copies", "The time on the device. Counts are summed over ranks.",
     "kernel or copy", "count"}};

PageTable cost_table(const Listing& listing, const std::vector<Cost>& costs, double seconds, int ranks) {
  const bool has_lines = listing.layer == Layer::place;
  const auto present = [&](std::vector<std::string> cells) {
    if (!has_lines) cells.pop_back();
    if (ranks < 2) cells.erase(cells.begin() + 3);
    return cells;
  };
  PageTable table{present({listing.subject, "time", "share", "imbalance", listing.count, "source line"})};
  for (const std::string& side : present({"c", "r", "r", "r", "r", "c"})) table.alignment += side;
  for (const Cost& cost : costs) {
    table.rows.push_back(
        {present({clipped(cost.name), time_text(cost.seconds), share_text(cost.seconds / seconds),
                  share_text(std::max(cost.max_seconds / cost.seconds - 1, 0.0)),
                  cost.count ? base::count_text(*cost.count) : "",
                  clipped(collector::source_line(cost.file, cost.line))}),
         cost.seconds / costs.front().seconds});
  }
  return table;
}

}  // namespace

Section places_section(const AppData& app) {
  Section section{"places", "Where one run's time went"};
  if (!app.close_up) return section;
  const base::Run& run = app.runs[app.close_up->run];
  const collector::Profile& profile = app.close_up->profile;
  if (!(run.seconds > 0.0)) return section;
  const std::vector<Cost> all = collector::costs(profile);
  for (const Listing& listing : listings) {
    std::vector<Cost> costs = all;
    std::erase_if(costs, [&](const Cost& cost) { return cost.layer != listing.layer || cost.seconds <= 0; });
    if (costs.empty()) continue;
    const std::string of_all = costs.size() > most_cost_rows
                                   ? fmt::format(" The largest {} of {}.", most_cost_rows, costs.size())
                                   : "";
    costs.resize(std::min(costs.size(), most_cost_rows));
    if (section.figures.empty()) {
      const Cost& first = costs.front();
      section.finding = fmt::format(
          "The costliest {} is {}{}, with {} of the {} of run {:.8} ({}).", listing.subject,
          clipped(first.name),
          first.file.empty() ? "" : " at " + clipped(collector::source_line(first.file, first.line)),
          share_text(first.seconds / *run.seconds), time_text(*run.seconds), run.id, input_text(run));
    }
    section.figures.push_back({listing.title, fmt::format("In the mean rank. {}{}", listing.caption, of_all),
                               cost_table(listing, costs, *run.seconds, profile.ranks),
                               listing.layer != Layer::mpi ? Width::full : Width::half});
  }
  return section;
}

}  // namespace perfcast::report
