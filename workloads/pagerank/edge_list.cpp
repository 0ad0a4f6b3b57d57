#include "workloads/pagerank/edge_list.h"

#include <fmt/core.h>

#include <charconv>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/input.h"
#include "workloads/distributed/exchange.h"
#include "workloads/distributed/numbering.h"
#include "workloads/program/ids.h"

namespace perfcast::workloads {
namespace {

// Rank 0 holds 4 MiB of other ranks' edges at a time.
constexpr size_t edges_per_round = 1 << 18;
// At the peak, while the ids are numbered: two ids, their sorted copy, and a growing list's slack.
constexpr double bytes_per_read_edge = 48;

bool is_gap(char c) { return c == ' ' || c == '\t' || c == ',' || c == ';'; }

void skip_gaps(std::string_view& text) {
  while (!text.empty() && is_gap(text.front())) text.remove_prefix(1);
}

std::optional<uint64_t> take_id(std::string_view& text) {
  if (const size_t end = text.starts_with('"') ? text.find('"', 1) : std::string_view::npos;
      end != std::string_view::npos) {
    const auto id = id_in_cell(text.substr(1, end - 1));
    text.remove_prefix(end + 1);
    skip_gaps(text);
    return id;
  }
  uint64_t id = 0;
  const auto [stop, fault] = std::from_chars(text.data(), text.data() + text.size(), id);
  text.remove_prefix(stop - text.data());
  skip_gaps(text);
  return fault == std::errc() ? std::optional(id) : std::nullopt;
}

// Appends the next edge's two ids; false at the end of the file.
bool read_edge(base::Lines& lines, std::vector<uint64_t>& ends) {
  while (const auto line = lines.next()) {
    std::string_view rest = *line;
    if (rest.find('\r') != std::string_view::npos) {
      throw base::BadInput(
          fmt::format("{}:{}: some lines end with CR and some with LF", lines.name(), lines.number()),
          "save it with one kind of line end");
    }
    skip_gaps(rest);
    if (rest.empty() || rest.front() == '#' || rest.front() == '%') {
      lines.pass_over();
      continue;
    }
    const auto from = take_id(rest);
    const auto to = take_id(rest);
    if (!from || !to || !(rest.empty() || rest.front() == '#')) {
      throw base::BadInput(
          fmt::format("{}:{}: {} is not an edge", lines.name(), lines.number(), base::excerpt(*line)),
          "write two whole numbers from 0 to 2^64-1, FROM and TO, with no weight; "
          "start any other line with #");
    }
    ends.push_back(*from);
    ends.push_back(*to);
    return true;
  }
  return false;
}

// This rank's share of the edges: from, to, from, to...
std::vector<uint64_t> deal_edges(const std::string& path) {
  std::optional<base::Lines> lines;
  std::vector<uint64_t> ends;
  for (bool first_round = true;; first_round = false) {
    ByRank<uint64_t> hands(rank_count());
    uint64_t dealt = 0;
    on_rank_0([&] {
      if (first_round) lines.emplace(path);
      while (dealt < edges_per_round && read_edge(*lines, hands[dealt % hands.size()])) ++dealt;
      if (first_round && dealt == 0) {
        throw base::BadInput(lines->name() + " holds no edges", "write an edge a line, as two ids: FROM TO");
      }
    });
    const ByRank<uint64_t> received = exchange(std::move(hands));
    ends.insert(ends.end(), received[0].begin(), received[0].end());
    if (sum_over_ranks(dealt) < edges_per_round) return ends;
    require_memory(bytes_per_read_edge * static_cast<double>(ends.size()) / 2,
                   "use more nodes or a smaller graph");
  }
}

}  // namespace

Graph read_edge_list(const std::string& path) {
  auto [ids, ends] = number_ids(deal_edges(path));
  std::vector<Entry> edges(ends.size() / 2);
  for (size_t i = 0; i < edges.size(); ++i) edges[i] = {ends[2 * i], ends[2 * i + 1]};
  DistributedMatrix links = assemble_matrix(ids.partition(), std::move(edges));
  return {std::move(ids), std::move(links)};
}

}  // namespace perfcast::workloads
