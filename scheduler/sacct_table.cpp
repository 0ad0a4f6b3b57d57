#include "scheduler/sacct_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "scheduler/sacct_record.h"

namespace perfcast::scheduler {
namespace {

using Field = std::string SacctRecord::*;
using Cells = std::vector<std::string_view>;

constexpr std::string_view delimiters = "|\t;,";

// As a header names it, in lower case. Fixed width cuts "TimelimitRaw" short.
Field field_named(const std::string& name) {
  static const std::map<std::string, Field> fields = {{"jobid", &SacctRecord::job_id},
                                                      {"jobidraw", &SacctRecord::job_id_raw},
                                                      {"user", &SacctRecord::user},
                                                      {"uid", &SacctRecord::uid},
                                                      {"jobname", &SacctRecord::job_name},
                                                      {"partition", &SacctRecord::partition},
                                                      {"qos", &SacctRecord::qos},
                                                      {"state", &SacctRecord::state},
                                                      {"submit", &SacctRecord::submit},
                                                      {"eligible", &SacctRecord::eligible},
                                                      {"start", &SacctRecord::start},
                                                      {"end", &SacctRecord::end},
                                                      {"elapsed", &SacctRecord::elapsed},
                                                      {"elapsedraw", &SacctRecord::elapsed_raw},
                                                      {"suspended", &SacctRecord::suspended},
                                                      {"timelimit", &SacctRecord::timelimit},
                                                      {"timelimitraw", &SacctRecord::timelimit_raw},
                                                      {"timelimitr", &SacctRecord::timelimit_raw},
                                                      {"ncpus", &SacctRecord::ncpus},
                                                      {"alloccpus", &SacctRecord::ncpus},
                                                      {"reqcpus", &SacctRecord::req_cpus},
                                                      {"nnodes", &SacctRecord::nnodes},
                                                      {"allocnodes", &SacctRecord::nnodes},
                                                      {"alloctres", &SacctRecord::alloc_tres}};
  const auto found = fields.find(name);
  return found == fields.end() ? nullptr : found->second;
}

// Columns of users' own text, in which sacct does not escape the delimiter.
bool is_free_text(std::string_view name) {
  return name == "jobname" || name == "constraints" || name == "submitline" || name == "workdir" ||
         name == "nodelist" || name == "extra" || name.ends_with("comment");
}

// A spreadsheet puts quotes around a cell that holds the delimiter; sacct itself never does.
size_t cell_end(std::string_view text, char delimiter) {
  if (delimiter != '|' && text.starts_with('"')) {
    size_t quote = text.find('"', 1);
    while (quote < text.size() - 1 && text[quote + 1] == '"') quote = text.find('"', quote + 2);
    if (quote == text.size() - 1 || (quote < text.size() && text[quote + 1] == delimiter)) return quote + 1;
  }
  return std::min(text.size(), text.find(delimiter));
}

std::string text_of(std::string_view cell, char delimiter) {
  std::string text(base::trimmed(cell));
  if (delimiter == '|' || delimiter == ' ' || text.size() < 2 || text.front() != '"' || text.back() != '"') {
    return text;
  }
  text = text.substr(1, text.size() - 2);
  for (size_t at = 0; (at = text.find("\"\"", at)) != std::string::npos;) text.erase(at++, 1);
  return text;
}

Cells split(std::string_view line, char delimiter) {
  Cells cells;
  for (;; line.remove_prefix(cells.back().size() + 1)) {
    cells.push_back(line.substr(0, cell_end(line, delimiter)));
    if (cells.back().size() == line.size()) return cells;
  }
}

struct Layout {
  char delimiter = ' ';
  std::vector<std::string> names;
  std::vector<Field> fields;
  std::vector<std::pair<size_t, size_t>> spans;  // of fixed width: each column's start and width

  explicit Layout(std::string_view header) {
    const size_t first = header.find_first_of(delimiters);
    if (first != std::string_view::npos) delimiter = header[first];
    for (const std::string_view cell : delimiter == ' ' ? words_of(header) : split(header, delimiter)) {
      std::string name = text_of(cell, delimiter);
      std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
      fields.push_back(field_named(name));
      names.push_back(std::move(name));
    }
  }

  bool has(Field field) const { return std::ranges::find(fields, field) != fields.end(); }
};

void require_columns(const Layout& layout, const std::string& place) {
  using R = SacctRecord;
  std::vector<std::string_view> missing;
  const auto need = [&](std::string_view name, bool present) {
    if (!present) missing.push_back(name);
  };
  need("JobID", layout.has(&R::job_id) || layout.has(&R::job_id_raw));
  need("User", layout.has(&R::user) || layout.has(&R::uid));
  need("Submit", layout.has(&R::submit));
  need("Start", layout.has(&R::start));
  // Elapsed alone does not tell an ended job from a running one.
  need("End", layout.has(&R::end) ||
                  (layout.has(&R::state) && (layout.has(&R::elapsed) || layout.has(&R::elapsed_raw))));
  need("Timelimit", layout.has(&R::timelimit) || layout.has(&R::timelimit_raw));
  need("NCPUS", layout.has(&R::ncpus) || layout.has(&R::req_cpus) || layout.has(&R::alloc_tres));
  if (missing.empty()) return;
  throw base::BadInput(fmt::format("{}: this sacct output lacks {}", place, fmt::join(missing, ", ")),
                       sacct_advice());
}

SacctRecord record_of(const Cells& cells, const Layout& layout) {
  SacctRecord record;
  for (size_t i = 0; i < cells.size(); ++i) {
    if (layout.fields[i]) record.*layout.fields[i] = text_of(cells[i], layout.delimiter);
  }
  return record;
}

// Makes one cell of that one and the `more` after it.
void join(Cells& cells, size_t first, size_t more) {
  cells[first] = {cells[first].begin(), cells[first + more].end()};
  cells.erase(cells.begin() + first + 1, cells.begin() + first + more + 1);
}

// With --delimiter=, the items of a TRES list come apart. Each list ends with its count of nodes.
void join_tres_lists(Cells& cells) {
  const auto key = [](std::string_view item) { return item.substr(0, item.find('=')); };
  for (size_t i = 0; i < cells.size(); ++i) {
    if (!cells[i].starts_with("billing=") && !cells[i].starts_with("cpu=")) continue;
    size_t last = i;
    while (last + 1 < cells.size() && key(cells[last + 1]) != cells[last + 1] &&
           !key(cells[last]).starts_with("node") && key(cells[last + 1]) != "billing") {
      ++last;
    }
    join(cells, i, last - i);
  }
}

std::optional<SacctRecord> delimited_record(std::string_view line, const Layout& layout) {
  Cells cells = split(line, layout.delimiter);
  const size_t columns = layout.names.size();
  if (cells.size() > columns && layout.delimiter == ',') join_tres_lists(cells);
  if (cells.size() < columns) return std::nullopt;
  if (cells.size() == columns) return record_of(cells, layout);
  for (size_t column = 0; column < columns; ++column) {
    if (!is_free_text(layout.names[column])) continue;
    Cells joined = cells;
    join(joined, column, cells.size() - columns);
    if (SacctRecord record = record_of(joined, layout); is_aligned(record)) return record;
  }
  return std::nullopt;
}

std::optional<SacctRecord> fixed_record(std::string_view line, const Layout& layout) {
  Cells cells;
  for (const auto& [start, width] : layout.spans) {
    if (start + width < line.size() && line[start + width] != ' ') return std::nullopt;
    cells.push_back(line.substr(std::min(start, line.size()), width));
  }
  return record_of(cells, layout);
}

// Fixed-width output has a rule under its header, which shows the columns' widths.
Layout read_layout(std::string_view header, LogStream& stream, const std::string& source) {
  Layout layout(header);
  const std::string place = fmt::format("{}:{}", source, stream.line());
  require_columns(layout, place);
  if (layout.delimiter != ' ') return layout;
  const std::string_view rule = stream.next_line().value_or("");
  for (const std::string_view dashes : words_of(rule)) {
    layout.spans.emplace_back(dashes.data() - rule.data(), dashes.size());
  }
  if (rule.find_first_not_of("- ") != std::string_view::npos || layout.spans.size() != layout.names.size()) {
    throw base::BadInput(place + ": the header has no line of dashes below it to show the columns' widths",
                         sacct_advice());
  }
  return layout;
}

}  // namespace

bool is_sacct_header(std::string_view line) {
  const Layout layout(line);
  const auto known = std::ranges::count_if(layout.fields, [](Field field) { return field != nullptr; });
  // A pasted command line names the columns too.
  return known >= 2 && line.find("sacct") == std::string_view::npos;
}

void read_sacct_table(std::string_view header, LogStream& stream, JobLog& log) {
  Layout layout = read_layout(header, stream, log.source);
  while (const auto line = stream.next_line()) {
    if (base::trimmed(*line).empty()) continue;
    // Outputs of several months are often joined into one file. No header has a digit, and every job has.
    if (line->find_first_of("0123456789") == std::string_view::npos && is_sacct_header(*line)) {
      layout = read_layout(*line, stream, log.source);
    } else if (const auto record =
                   (layout.delimiter == ' ' ? fixed_record : delimited_record)(*line, layout)) {
      add_sacct_record(*record, stream.line(), log);
    } else {
      log.skip("cells that do not match the header", stream.line());
    }
  }
}

}  // namespace perfcast::scheduler
