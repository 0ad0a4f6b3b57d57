// Mustache escapes every string of the page, the charts' JSON too, which therefore stands in an attribute and
// not in a script.
#include "report/html.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mustache.hpp>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/run.h"
#include "base/statistics.h"
#include "report/assets.h"
#include "report/wording.h"

namespace perfcast::report {
namespace {

namespace mustache = kainjow::mustache;
using nlohmann::json;

// More dots hide each other, and would make a page too large to mail.
constexpr size_t most_drawn_points = 1500;
constexpr size_t most_listed_points = 60;

constexpr std::array unit_names = {"number", "seconds", "fraction"};
constexpr std::array mark_names = {"dots", "crosses", "line", "curve", "steps", "guide", "bars"};
constexpr std::array colour_names = {"blue", "teal", "purple", "olive", "pink", "amber", "red", "grey"};
constexpr std::array width_names = {"third", "half", "full"};

template <typename Enum, size_t N>
const char* name_in(const std::array<const char*, N>& names, Enum value) {
  return names[static_cast<size_t>(value)];
}

size_t count_points(const Plot& plot) {
  size_t count = 0;
  for (const PlotSeries& series : plot.series) count += series.mark == Mark::guide ? 0 : series.points.size();
  return count;
}

// Each series keeps its share of the points, and its lowest and highest.
Plot thinned_plot(Plot plot, size_t most) {
  const size_t count = count_points(plot);
  if (count <= most) return plot;
  for (PlotSeries& series : plot.series) {
    const auto [lowest, highest] = std::ranges::minmax(series.points, {}, &PlotPoint::y);
    series.points =
        base::evenly_chosen(series.points, std::max<size_t>(series.points.size() * most / count, 2));
    for (const PlotPoint& extreme : {lowest, highest}) {
      if (std::ranges::count(series.points, extreme.y, &PlotPoint::y) == 0) series.points.push_back(extreme);
    }
    std::ranges::stable_sort(series.points, {}, &PlotPoint::x);
  }
  return plot;
}

PageTable table_of_points(const Plot& plot) {
  const bool has_series = std::ranges::count_if(plot.series, [](const PlotSeries& series) {
                            return series.mark != Mark::guide;
                          }) > 1;
  const bool has_notes = std::ranges::any_of(
      plot.series, [](const PlotSeries& series) { return !series.points.front().note.empty(); });
  const auto present = [&](std::vector<std::string> cells) {
    if (!has_notes) cells.pop_back();
    if (plot.interval.empty()) cells.erase(cells.begin() + 3);
    if (!has_series) cells.erase(cells.begin());
    return cells;
  };
  PageTable table{present({"series", plot.x.title, plot.y.title, plot.interval, "note"})};
  for (const std::string& side : present({"l", plot.x.categories.empty() ? "r" : "l", "r", "r", "l"}))
    table.alignment += side;
  const auto y_text = [&](double value) { return amount_text(value, plot.y.unit); };
  for (const PlotSeries& series : plot.series) {
    if (series.mark == Mark::guide) continue;
    for (const PlotPoint& point : series.points) {
      table.rows.push_back({present(
          {series.name,
           plot.x.categories.empty() ? amount_text(point.x, plot.x.unit)
                                     : plot.x.categories[static_cast<size_t>(point.x)],
           y_text(point.y), std::isnan(point.low) ? "" : y_text(point.low) + " to " + y_text(point.high),
           point.note})});
    }
  }
  return table;
}

json chart_axis(const PlotAxis& axis) {
  return {{"title", axis.title},
          {"unit", name_in(unit_names, axis.unit)},
          {"log", axis.log},
          {"categories", axis.categories}};
}

std::string chart_text(const Plot& plot) {
  json all = json::array();
  for (const PlotSeries& series : plot.series) {
    json points = json::array();
    for (const PlotPoint& point : series.points)
      points.push_back({point.x, point.y, point.note, point.low, point.high});
    all.push_back({{"name", series.name},
                   {"mark", name_in(mark_names, series.mark)},
                   {"colour", name_in(colour_names, series.colour)},
                   {"points", std::move(points)}});
  }
  return base::json_text({{"x", chart_axis(plot.x)},
                          {"y", chart_axis(plot.y)},
                          {"series", std::move(all)},
                          {"interval", plot.interval},
                          {"stacked", plot.stacked}});
}

json table_view(const PageTable& table) {
  const auto cells_of = [&](const PageRow& row) {
    json cells = json::array();
    for (size_t column = 0; column < row.cells.size(); ++column) {
      const char side = table.alignment[column];
      json& cell = cells.emplace_back(json{{"text", row.cells[column]},
                                           {"style", side == 'r'   ? "amount"
                                                     : side == 'c' ? "code"
                                                                   : "words"}});
      if (column == 0 && row.bar) cell["bar"] = {{"percent", fmt::format("{:.1f}", 100 * *row.bar)}};
    }
    return cells;
  };
  json rows = json::array();
  for (const PageRow& row : table.rows) rows.push_back({{"cells", cells_of(row)}});
  return {{"columns", cells_of({table.columns})}, {"rows", std::move(rows)}};
}

json figure_view(Figure figure) {
  json view = {
      {"title", figure.title}, {"caption", figure.caption}, {"width", name_in(width_names, figure.width)}};
  if (const auto* table = std::get_if<PageTable>(&figure.content)) {
    view["table"] = table_view(*table);
    return view;
  }
  Plot& plot = std::get<Plot>(figure.content);
  std::erase_if(plot.series, [](const PlotSeries& series) { return series.points.empty(); });
  const size_t count = count_points(plot);
  const Plot drawn = thinned_plot(plot, most_drawn_points);
  const PageTable table = table_of_points(thinned_plot(drawn, most_listed_points));
  if (count > most_drawn_points) {
    view["caption"] = fmt::format("{} {} of the {} points are drawn, the extremes among them.",
                                  figure.caption, whole_text(count_points(drawn)), whole_text(count));
  }
  view["plot"] = {
      {"chart", chart_text(drawn)},
      {"summary", table.rows.size() < count
                      ? fmt::format("{} of {} as a table", table.rows.size(), tally(count, "point"))
                      : "As a table"},
      {"table", table_view(table)}};
  return view;
}

json page_view(const Page& page) {
  json sections = json::array();
  json facts = json::array();
  for (const Section& section : page.sections) {
    json figures = json::array();
    for (const Figure& figure : section.figures) figures.push_back(figure_view(figure));
    if (figures.empty()) continue;
    sections.push_back({{"id", section.id},
                        {"title", section.title},
                        {"finding", section.finding},
                        {"figures", std::move(figures)}});
    for (const auto& [label, value, detail] : section.facts)
      facts.push_back({{"label", label}, {"value", value}, {"detail", detail}});
  }
  return {{"title", page.title},
          {"subtitle", page.subtitle},
          {"facts", facts},
          {"sections", std::move(sections)}};
}

mustache::data mustache_data(const json& view) {
  if (view.is_string()) return view.get<std::string>();
  mustache::data data(view.is_array() ? mustache::data::type::list : mustache::data::type::object);
  for (const auto& [key, item] : view.items())
    view.is_array() ? data.push_back(mustache_data(item)) : data.set(key, mustache_data(item));
  return data;
}

}  // namespace

void require_charts() {}

std::string html_of(const Page& page) {
  // The round trip replaces bytes that are not UTF-8.
  mustache::data data = mustache_data(json::parse(base::json_text(page_view(page))));
  data.set("rows_and_columns", mustache::partial([] { return assets::table; }));
  data.set("page_style", assets::style);
  data.set("library", assets::library);
  data.set("script", std::string(assets::scales) + assets::charts);
  return mustache::mustache(assets::page).render(data);
}

}  // namespace perfcast::report
