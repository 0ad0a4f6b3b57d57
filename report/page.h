// What a report says, apart from how it looks. Every string is plain text.
#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace perfcast::report {

enum class Unit { number, seconds, fraction };

struct PlotAxis {
  std::string title;
  Unit unit = Unit::number;
  bool log = false;                     // where its values are positive and far enough apart
  std::vector<std::string> categories;  // if there are any, a value is a place in this list
};

struct PlotPoint {
  double x = 0;
  double y = 0;
  std::string note;
  double low = NAN;  // an interval of y
  double high = NAN;
};

enum class Mark { dots, crosses, line, curve, steps, guide, bars };  // A line has dots, and a curve none.

// page.css has a light and a dark shade of each.
enum class Colour { blue, teal, purple, olive, pink, amber, red, grey };
inline constexpr size_t plain_colours = 5;  // The rest stand for a warning, a failure and a reference.

struct PlotSeries {
  std::string name;
  Mark mark = Mark::dots;
  Colour colour = Colour::blue;
  std::vector<PlotPoint> points;
};

// Bars run sideways, from the categories of x.
struct Plot {
  PlotAxis x;
  PlotAxis y;
  std::vector<PlotSeries> series;
  std::string interval;  // what the points' intervals are
  bool stacked = false;
};

struct PageRow {
  std::vector<std::string> cells;
  std::optional<double> bar;  // from 0 to 1, drawn below the first cell
};

struct PageTable {
  std::vector<std::string> columns;
  std::string alignment;  // for each column, 'l', 'r', or 'c' for code
  std::vector<PageRow> rows;
};

enum class Width { third, half, full };

// A plot, whose table is made from its points, or a table.
struct Figure {
  std::string title;
  std::string caption;
  std::variant<Plot, PageTable> content;
  Width width = Width::half;
};

// A figure for the top of the page.
struct Fact {
  std::string label;
  std::string value;
  std::string detail;
};

// One without figures is left out.
struct Section {
  std::string id;
  std::string title;
  std::string finding;  // what its figures show, in a sentence or two
  std::vector<Figure> figures;
  std::vector<Fact> facts;
};

struct Page {
  std::string title;
  std::string subtitle;
  std::vector<Section> sections;
};

}  // namespace perfcast::report
