#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/input.h"
#include "base/number.h"
#include "collector/command/naming.h"
#include "collector/formats/documents.h"

namespace perfcast::collector {
namespace {

constexpr size_t longest_device_name = 80;  // as --machine takes

// An older cache has no "__error__", and holds the error's name as its objective, whichever that is.
bool names_cache_error(const JsonValue& member) {
  return member.key == "__error__" || member.spelling == "InvalidConfig" ||
         member.spelling == "CompilationFailedConfig" || member.spelling == "RuntimeFailedConfig" ||
         member.spelling == "ErrorConfig";
}

void add_cache_entry(const JsonValue& entry, const std::set<std::string>& names, const ImportChoices& choices,
                     const Source& source, RunList& runs) {
  base::Params params;
  std::set<std::string> missing = names;
  std::vector<std::string> measures;
  for (const JsonValue& member : entry.parts) {
    if (missing.erase(member.key) > 0)
      add_parameter(params, member, source);
    else if (member.type == JsonValue::Type::number)
      measures.push_back(member.key);
  }
  if (!missing.empty())
    source.refuse(entry.line, "the entry has no value for " + base::excerpt(*missing.begin()));
  const std::string metric = choices.metric.value_or("time");
  const JsonValue* time = entry.find(metric);
  if (std::ranges::any_of(entry.parts, names_cache_error) ||
      (time && time->type != JsonValue::Type::list && !base::parse_number(time->spelling)))
    return runs.add_failure(entry.line, std::move(params));
  if (!time || time->type == JsonValue::Type::list) {
    source.refuse(entry.line, "the entry has no number named " + base::excerpt(metric),
                  "name the measured time with --metric, from: " + listed_choices(measures));
  }
  runs.add(time->line, std::move(params), time->spelling, choices.unit.value_or(*base::time_unit("ms")));
}

}  // namespace

Imported read_kernel_tuner(const Source& source, const ImportChoices& choices, const base::Warn& warn) {
  const JsonValue head = read_json_head(source, "tune_params_keys", "cache");
  std::set<std::string> names;
  for (const JsonValue& name : head.need("tune_params_keys", JsonValue::Type::list, source).parts)
    names.insert(name.spelling);

  RunList runs(source);
  bool cut_short = false;
  const JsonValue top = read_json(
      source, {.streamed = "cache",
               .take = [&](const JsonValue& entry) { add_cache_entry(entry, names, choices, source, runs); },
               .cut_short = &cut_short});
  runs.add_problem(top, choices.shared);
  if (top.spelling_of("problem_size") == "callable" && choices.shared.empty()) {
    warn(source.name +
         " does not give its problem's size, which a function computed; to keep it apart from "
         "caches of other sizes, add --param problem_size=N");
  }
  Imported imported = std::move(runs).finish();
  imported.machine = machine_name(top.spelling_of("device_name").substr(0, longest_device_name));
  if (cut_short) {
    warn(fmt::format("{} is not closed, as after an interrupted search; its {} whole entries are read",
                     source.name, imported.runs.size()));
  }
  return imported;
}

}  // namespace perfcast::collector
