#include "workloads/splz/dimacs.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "base/input.h"
#include "base/number.h"

namespace perfcast::workloads::splz {
namespace {

// Sums of squared distances must stay finite.
constexpr double max_coordinate = 1e100;

// The lines that are neither blank nor comments, as words.
class DimacsLines {
 public:
  explicit DimacsLines(const std::string& path) : lines_(path) {}

  const std::string& name() const { return lines_.name(); }

  bool next() {
    while (const auto line = lines_.next()) {
      line_ = *line;
      if (line_.find('\r') != std::string_view::npos)
        fail("some lines end with CR and some with LF", "save it with one kind of line end");
      words_.clear();
      const std::string_view text = line_.substr(0, line_.find('#'));
      for (size_t end = 0, first = 0;
           (first = text.find_first_not_of(" \t", end)) != std::string_view::npos;) {
        end = text.find_first_of(" \t", first);
        words_.push_back(text.substr(first, end - first));
      }
      if (!words_.empty() && !words_[0].starts_with('c')) return true;
      lines_.pass_over();
    }
    return false;
  }

  // The line must be these words and then `numbers` more. `form` is how a message spells it.
  void expect(const std::vector<std::string_view>& start, size_t numbers, std::string_view form) const {
    if (words_.size() != start.size() + numbers || !std::equal(start.begin(), start.end(), words_.begin())) {
      fail(fmt::format("expected '{}', and found {}", form, base::excerpt(line_)), "start a comment with c");
    }
  }

  uint32_t whole(size_t word, std::string_view role, uint32_t least, uint32_t most) const {
    const auto value = base::parse_number(words_[word]);
    if (!value || *value < least || *value > most || *value != std::floor(*value)) {
      fail(fmt::format("{} cannot be {}", role, base::excerpt(words_[word])),
           fmt::format("write a whole number from {} to {}", least, most));
    }
    return static_cast<uint32_t>(*value);
  }

  Vertex vertex(size_t word, Vertex vertices) const { return whole(word, "a vertex", 1, vertices) - 1; }

  double coordinate(size_t word) const {
    const auto value = base::parse_number(words_[word]);
    if (!value || std::abs(*value) > max_coordinate) {
      fail("a coordinate cannot be " + base::excerpt(words_[word]), "write a number");
    }
    return *value;
  }

  [[noreturn]] void fail(const std::string& what, const std::string& fix) const {
    throw base::fault_at(name(), lines_.number(), what, fix);
  }

 private:
  base::Lines lines_;
  std::string_view line_;
  std::vector<std::string_view> words_;
};

}  // namespace

Roads read_roads(const std::string& path) {
  DimacsLines records(path);
  if (!records.next())
    throw base::BadInput(records.name() + " holds no graph", "start it with: p sp VERTICES ARCS");
  records.expect({"p", "sp"}, 2, "p sp VERTICES ARCS");
  Roads roads{records.whole(2, "the number of vertices", 1, max_vertices), {}};
  const size_t announced = records.whole(3, "the number of arcs", 0, max_arcs);
  const std::vector<std::string_view> arc_start{"a"};
  while (records.next()) {
    records.expect(arc_start, 3, "a FROM TO WEIGHT");
    if (roads.arcs.size() == announced) {
      records.fail(fmt::format("there are more arcs than the {} of the p line", announced),
                   "correct the p line");
    }
    roads.arcs.push_back({records.vertex(1, roads.vertices), records.vertex(2, roads.vertices),
                          records.whole(3, "a weight", 0, std::numeric_limits<uint32_t>::max())});
  }
  if (roads.arcs.size() < announced) {
    records.fail(fmt::format("the file ends after {} of its {} arcs", roads.arcs.size(), announced),
                 "copy it again, or correct the p line");
  }
  return roads;
}

std::vector<MapPoint> read_coordinates(const std::string& path, Vertex vertices) {
  DimacsLines records(path);
  if (!records.next()) {
    throw base::BadInput(records.name() + " holds no coordinates", "start it with: p aux sp co VERTICES");
  }
  records.expect({"p", "aux", "sp", "co"}, 1, "p aux sp co VERTICES");
  if (const Vertex announced = records.whole(4, "the number of vertices", 1, max_vertices);
      announced != vertices) {
    records.fail(
        fmt::format("these are the coordinates of {} vertices, and the graph has {}", announced, vertices),
        "name the graph's own .co file");
  }
  std::vector<MapPoint> points(vertices);
  std::vector<bool> placed(vertices);
  const std::vector<std::string_view> point_start{"v"};
  while (records.next()) {
    records.expect(point_start, 3, "v VERTEX X Y");
    const Vertex vertex = records.vertex(1, vertices);
    if (placed[vertex])
      records.fail(fmt::format("vertex {} comes twice", vertex + 1), "give each vertex once");
    placed[vertex] = true;
    points[vertex] = {records.coordinate(2), records.coordinate(3)};
  }
  if (const auto missing = std::find(placed.begin(), placed.end(), false); missing != placed.end()) {
    records.fail(fmt::format("the file ends without vertex {}", missing - placed.begin() + 1),
                 "copy it again, or leave out --coordinates");
  }
  return points;
}

}  // namespace perfcast::workloads::splz
