#include "collector/formats/formats.h"

#include <fmt/core.h>

#include <map>

#include "base/input.h"
#include "base/text.h"
#include "base/time_unit.h"
#include "base/words.h"
#include "collector/formats/csv.h"
#include "collector/formats/documents.h"
#include "collector/formats/extrap/extrap.h"
#include "collector/formats/hyperfine.h"

namespace perfcast::collector {
namespace {

enum class FileKind {
  table,
  extrap_text,
  extrap_lines,
  extrap_document,
  t4,
  hyperfine,
  kernel_tuner,
  listed_runs,
  t1,
  other_json
};

// T4 and hyperfine both have "results".
bool has_commands(const Source& start) {
  bool cut_short = false;
  const JsonValue top = read_json(start, {.cut_short = &cut_short});
  const JsonValue* results = top.find("results");
  return results && !results->parts.empty() && results->parts[0].find("command") &&
         !results->parts[0].find("configuration");
}

// The first key of the top object that only one format has.
FileKind kind_of_json(Source start) {
  static const std::map<std::string, FileKind> kinds = {{"params", FileKind::extrap_lines},
                                                        {"value", FileKind::extrap_lines},
                                                        {"measurements", FileKind::extrap_document},
                                                        {"callpaths", FileKind::extrap_document},
                                                        {"results", FileKind::t4},
                                                        {"runs", FileKind::listed_runs},
                                                        {"cache", FileKind::kernel_tuner},
                                                        {"tune_params_keys", FileKind::kernel_tuner},
                                                        {"ConfigurationSpace", FileKind::t1}};
  quote_non_finite(start.text);
  replace_semicolons(start.text);
  FileKind kind = FileKind::other_json;
  const auto decides = [&](const JsonValue& top) {
    const JsonValue& member = top.parts.back();
    const auto found = kinds.find(member.key);
    if (found != kinds.end() && (member.key != "runs" || member.type == JsonValue::Type::list))
      kind = found->second;
    return kind != FileKind::other_json;
  };
  bool cut_short = false;
  read_json(start, {.has_enough = decides, .cut_short = &cut_short});
  return kind == FileKind::t4 && has_commands(start) ? FileKind::hyperfine : kind;
}

const char* format_of(FileKind kind) {
  return kind == FileKind::table          ? "csv"
         : kind == FileKind::t4           ? "t4"
         : kind == FileKind::kernel_tuner ? "kernel-tuner"
         : kind == FileKind::hyperfine    ? "hyperfine"
         : kind == FileKind::listed_runs  ? "json"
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
    if (format == "talpas" && kind == FileKind::extrap_lines) return kind;
    start.refuse(1, fmt::format("the file's format is {}, not {}", format_of(kind), format),
                 "leave out --format");
  }
  if (kind == FileKind::table && format != "csv") refuse_wrapped_json(start);
  // The named format's reader can say best what is wrong.
  if (format == "t4") return FileKind::t4;
  if (format == "talpas") return FileKind::extrap_lines;
  if (format == "json") return FileKind::listed_runs;
  if (format == "hyperfine" && kind != FileKind::table) return FileKind::hyperfine;
  if (format == "kernel-tuner") return FileKind::kernel_tuner;
  if (format.starts_with("extrap"))
    return kind == FileKind::table ? FileKind::extrap_text : FileKind::extrap_lines;
  if (kind == FileKind::table) return kind;
  start.refuse(1, "this JSON is not Extra-P's, T4, hyperfine's, a Kernel Tuner cache or a list of runs",
               "it needs \"params\" and \"value\" on each line, or \"results\", \"cache\" or \"runs\"");
}

Imported read_table_runs(Source source, const ImportChoices& choices, const base::Warn& warn) {
  TableRuns read = runs_of_table(base::table_in(source.name, std::move(source.text)), choices, warn);
  Imported imported{.runs = std::move(read.runs), .side_names = std::move(read.others)};
  if (!choices.metric && base::in_lower_case(read.time) != "time")
    imported.time_note = "the times are those of " + base::excerpt(read.time);
  if (read.unit != base::TimeUnit())
    imported.time_note =
        fmt::format("the times are those of {}, in {}", base::excerpt(read.time), read.unit.name);
  return imported;
}

Imported read_other_runs(Source source, FileKind kind, const ImportChoices& choices, const base::Warn& warn) {
  if (kind == FileKind::extrap_text) return read_extrap(source, ExtrapForm::text, choices, warn);
  quote_non_finite(source.text);
  if (kind == FileKind::t4) return read_t4(source, choices);
  if (kind == FileKind::hyperfine) return read_hyperfine(source, choices, warn);
  if (kind == FileKind::kernel_tuner) return read_kernel_tuner(source, choices, warn);
  if (kind == FileKind::extrap_document) return read_extrap(source, ExtrapForm::document, choices, warn);
  if (kind == FileKind::listed_runs) {
    if (choices.metric || choices.unit)
      throw base::BadInput("a list of runs is in seconds, and takes neither --time nor --unit");
    return read_listed_runs(source);
  }
  replace_semicolons(source.text);
  return read_extrap(source, ExtrapForm::lines, choices, warn);
}

void keep_parameters(Imported& file, const std::vector<std::string>& wanted) {
  std::set<std::string> others = file.runs.parameter_names();
  const std::string fix = "choose from: " + listed_choices({others.begin(), others.end()});
  for (const std::string& name : std::set(wanted.begin(), wanted.end())) {
    if (others.erase(name) == 0)
      throw base::BadInput("--columns: the file has no parameter " + base::excerpt(name), fix);
  }
  file.runs.update([&](base::Run& run) {
    std::erase_if(run.params, [&](const auto& param) { return others.contains(param.first); });
  });
  file.side_names.merge(others);
}

void add_shared(PackedRuns& runs, const base::Params& shared) {
  runs.update([&](base::Run& run) {
    for (const auto& [name, value] : shared) {
      if (!run.params.emplace(name, value).second)
        throw base::BadInput(fmt::format("--param {}: the file has that parameter", name));
    }
  });
}

}  // namespace

std::vector<std::string> export_formats() { return {"csv", "extrap", "extrap-jsonl", "extrap-text", "t4"}; }

std::vector<std::string> import_formats() {
  std::vector<std::string> formats = export_formats();
  formats.insert(formats.end(), {"hyperfine", "json", "kernel-tuner", "talpas"});
  return formats;
}

Imported read_runs_file(const std::string& path, const std::string& format, const ImportChoices& choices,
                        const base::Warn& warn) try {
  FileKind kind = FileKind::table;
  Source source = read_source(path, [&](const Source& start) {
    kind = kind_of_file(start, format);
    return kind == FileKind::table ? base::largest_table : largest_source;
  });
  if (choices.callpath && format_of(kind) != std::string_view("extrap"))
    throw base::BadInput("--callpath goes with Extra-P's formats, and " + source.name + " has another");
  Imported imported = kind == FileKind::table ? read_table_runs(std::move(source), choices, warn)
                                              : read_other_runs(std::move(source), kind, choices, warn);
  if (kind != FileKind::table && !choices.columns.empty()) keep_parameters(imported, choices.columns);
  if (!choices.shared.empty()) add_shared(imported.runs, choices.shared);
  for (const auto& [name, value] : choices.shared) imported.side_names.erase(name);
  return imported;
} catch (const std::bad_alloc&) {
  throw base::too_large_for_memory(path);
}

std::string format_runs(std::vector<base::Run> runs, const std::string& format, const std::string& metric,
                        const base::Warn& warn, const RunObjectives& objectives) {
  if (format == "csv") return base::format_csv(table_of(runs, metric, objectives));
  if (format == "t4") return format_t4(runs, metric, objectives);
  return format_extrap(std::move(runs), format == "extrap-text" ? ExtrapForm::text : ExtrapForm::lines,
                       metric, warn);
}

}  // namespace perfcast::collector
