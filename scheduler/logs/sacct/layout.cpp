#include "scheduler/logs/sacct/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/words.h"

namespace perfcast::scheduler {
namespace {

constexpr std::string_view delimiters = "|\t;,";

// As a header names it, in lower case. Fixed width cuts "TimelimitRaw" short.
SacctField field_named(const std::string& name) {
  static const std::map<std::string, SacctField> fields = {{"jobid", &SacctRecord::job_id},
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

bool is_free_text(std::string_view name, char delimiter) {
  return base::is_among(name, {"jobname", "constraints", "submitline", "workdir", "extra", "container",
                               "stdin", "stdout", "stderr"}) ||
         name.ends_with("comment") || (name == "nodelist" && delimiter == ',');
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

void require_columns(const SacctLayout& layout, const std::string& place) {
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

}  // namespace

SacctLayout::SacctLayout(std::string_view header) {
  const size_t first = header.find_first_of(delimiters);
  if (first != std::string_view::npos) delimiter = header[first];
  for (const std::string_view cell : delimiter == ' ' ? words_of(header) : split(header)) {
    const std::string name = base::in_lower_case(text_of(cell));
    columns.push_back({name, field_named(name), is_free_text(name, delimiter)});
  }
}

bool SacctLayout::has(SacctField field) const {
  return std::ranges::count(columns, field, &SacctColumn::field) > 0;
}

size_t SacctLayout::known_columns() const {
  return std::ranges::count_if(columns, [](const SacctColumn& column) { return column.field != nullptr; });
}

SacctCells SacctLayout::split(std::string_view text) const {
  SacctCells cells;
  for (;; text.remove_prefix(cells.back().size() + 1)) {
    cells.push_back(text.substr(0, cell_end(text, delimiter)));
    if (cells.back().size() == text.size()) return cells;
  }
}

std::string SacctLayout::text_of(std::string_view cell) const {
  std::string text(base::trimmed(cell));
  if (delimiter == '|' || delimiter == ' ' || text.size() < 2 || text.front() != '"' || text.back() != '"') {
    return text;
  }
  text = text.substr(1, text.size() - 2);
  for (size_t at = 0; (at = text.find("\"\"", at)) != std::string::npos;) text.erase(at++, 1);
  return text;
}

SacctLayout read_sacct_layout(std::string_view header, LogStream& stream, const std::string& source) {
  SacctLayout layout(header);
  const std::string place = fmt::format("{}:{}", source, stream.line());
  require_columns(layout, place);
  if (layout.delimiter != ' ') return layout;
  const std::string_view rule = stream.next_line().value_or("");
  const std::vector<std::string_view> dashes = words_of(rule);
  if (rule.find_first_not_of("- ") != std::string_view::npos || dashes.size() != layout.columns.size()) {
    throw base::BadInput(place + ": the header has no line of dashes below it to show the columns' widths",
                         sacct_advice());
  }
  for (size_t i = 0; i < dashes.size(); ++i) {
    layout.columns[i].start = dashes[i].data() - rule.data();
    layout.columns[i].width = dashes[i].size();
  }
  return layout;
}

}  // namespace perfcast::scheduler
