#include "collector/formats/formats.h"

#include <fmt/core.h>

#include <map>

#include "base/input.h"
#include "base/text.h"
#include "collector/csv.h"
#include "collector/formats/extrap.h"
#include "collector/formats/kernel_tuner.h"
#include "collector/formats/t4.h"

namespace perfcast::collector {
namespace {

enum class FileKind { table, extrap_text, extrap_lines, extrap_document, t4, kernel_tuner, t1, other_json };

// The first key of the top object that only one format has.
FileKind kind_of_json(Source start) {
  static const std::map<std::string, FileKind> kinds = {{"params", FileKind::extrap_lines},
                                                        {"value", FileKind::extrap_lines},
                                                        {"measurements", FileKind::extrap_document},
                                                        {"callpaths", FileKind::extrap_document},
                                                        {"results", FileKind::t4},
                                                        {"cache", FileKind::kernel_tuner},
                                                        {"tune_params_keys", FileKind::kernel_tuner},
                                                        {"ConfigurationSpace", FileKind::t1}};
  quote_non_finite(start.text);
  FileKind kind = FileKind::other_json;
  const auto decides = [&](const JsonValue& top) {
    if (const auto found = kinds.find(top.parts.back().key); found != kinds.end()) kind = found->second;
    return kind != FileKind::other_json;
  };
  bool cut_short = false;
  read_json(start, {.has_enough = decides, .cut_short = &cut_short});
  return kind;
}

const char* format_of(FileKind kind) {
  return kind == FileKind::table          ? "csv"
         : kind == FileKind::t4           ? "t4"
         : kind == FileKind::kernel_tuner ? "kernel-tuner"
                                          : "extrap";
}

// Read as a table, JSON in a list or below a comment would get an error about quotes.
void refuse_wrapped_json(const Source& start) {
  constexpr size_t longest_wrapping = 200;
  const std::string_view text = start.text;
  const size_t brace = text.substr(0, longest_wrapping).find('{');
  if (brace == std::string_view::npos || brace == 0 || !looks_like_json(text.substr(brace))) return;
  const std::string_view before = base::trimmed(text.substr(0, brace));
  if (before == "[" || text[brace - 1] == '\n') {
    start.refuse(1, base::excerpt(before) + " stands before the JSON",
                 "remove it; Extra-P's JSON Lines has an object on each line, and no list around them");
  }
}

FileKind kind_of_file(const Source& start, const std::string& format) {
  const FileKind kind = looks_like_json(start.text)     ? kind_of_json(start)
                        : looks_like_extrap_text(start) ? FileKind::extrap_text
                                                        : FileKind::table;
  if (kind == FileKind::t1) {
    start.refuse(1, "this is a T1 search space, which holds no runs",
                 fmt::format("search it with: perfcast tune {} --command LINE", start.name));
  }
  if (kind != FileKind::table && kind != FileKind::other_json) {
    if (format.empty() || format.starts_with(format_of(kind))) return kind;
    start.refuse(1, fmt::format("the file's format is {}, not {}", format_of(kind), format),
                 "leave out --format");
  }
  if (kind == FileKind::table && format != "csv") refuse_wrapped_json(start);
  // The named format's reader can say best what is wrong.
  if (format == "t4") return FileKind::t4;
  if (format == "kernel-tuner") return FileKind::kernel_tuner;
  if (format.starts_with("extrap"))
    return kind == FileKind::table ? FileKind::extrap_text : FileKind::extrap_lines;
  if (kind == FileKind::table) return kind;
  start.refuse(1, "this JSON is not Extra-P's, T4 or a Kernel Tuner cache",
               "it needs \"params\" and \"value\" on each line, or \"results\", or \"cache\"");
}

}  // namespace

std::vector<std::string> export_formats() { return {"csv", "extrap", "extrap-jsonl", "extrap-text", "t4"}; }

std::vector<std::string> import_formats() {
  std::vector<std::string> formats = export_formats();
  formats.emplace_back("kernel-tuner");
  return formats;
}

Imported read_runs_file(const std::string& path, const std::string& format, const ImportChoices& choices,
                        const base::Warn& warn) {
  FileKind kind = FileKind::table;
  Source source = read_source(path, [&](const Source& start) {
    kind = kind_of_file(start, format);
    return kind == FileKind::table ? base::largest_table : largest_source;
  });
  if (choices.callpath && format_of(kind) != std::string_view("extrap"))
    throw base::BadInput("--callpath goes with Extra-P's formats, and " + source.name + " has another");
  if (kind == FileKind::table) {
    if (choices.unit_power)
      throw base::BadInput("--unit does not go with a table", "write its times as 12ms");
    return {runs_in(base::table_in(source.name, std::move(source.text)), choices.metric.value_or("time"))};
  }
  if (kind == FileKind::extrap_text) return read_extrap(source, ExtrapForm::text, choices, warn);
  quote_non_finite(source.text);
  if (kind == FileKind::t4) return read_t4(source, choices);
  if (kind == FileKind::kernel_tuner) return read_kernel_tuner(source, choices, warn);
  return read_extrap(source, kind == FileKind::extrap_lines ? ExtrapForm::lines : ExtrapForm::document,
                     choices, warn);
}

std::string format_runs(std::vector<Run> runs, const std::string& format, const std::string& metric,
                        const base::Warn& warn) {
  if (format == "csv") return base::format_csv(table_of(runs, metric));
  if (format == "t4") return format_t4(runs, metric);
  return format_extrap(std::move(runs), format == "extrap-text" ? ExtrapForm::text : ExtrapForm::lines,
                       metric, warn);
}

}  // namespace perfcast::collector
