#include "base/input.h"
#include "base/number.h"
#include "base/time_unit.h"
#include "collector/formats/documents.h"

namespace perfcast::collector {

Imported read_listed_runs(const Source& source) {
  constexpr size_t longest_machine_name = 80;  // as --machine takes
  RunList runs(source);
  std::optional<std::pair<std::string, std::string>> app_and_machine;
  const auto add = [&](const JsonValue& run) {
    const std::pair own(run.spelling_of("app"), run.spelling_of("machine").substr(0, longest_machine_name));
    if (app_and_machine.value_or(own) != own) {
      source.refuse(run.line, "the runs are of several apps or machines",
                    "write one at a time with: perfcast export APP --machine NAME --json");
    }
    app_and_machine = own;
    base::Params params = parameters_in(
        run.need(run.find("spellings") ? "spellings" : "params", JsonValue::Type::object, source), source);
    const JsonValue& status = run.need("status", JsonValue::Type::text, source);
    const auto state = state_in_word(status.spelling);
    if (!state) source.refuse(status.line, base::excerpt(status.spelling) + " is no status of a run");
    const std::string seconds = run.spelling_of("seconds");
    if (state != RowState::ok && base::parse_number(seconds).value_or(0) <= 0)
      return runs.add_failure(run.line, std::move(params));
    runs.add(run.line, std::move(params), seconds, base::TimeUnit(), *state);
  };
  read_json(source, {"runs", add});
  Imported imported = std::move(runs).finish();
  imported.machine = app_and_machine->second;
  return imported;
}

}  // namespace perfcast::collector
