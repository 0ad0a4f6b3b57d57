#include "collector/import.h"

#include <fmt/format.h>
#include <strings.h>

#include <unordered_map>

#include "base/number.h"
#include "collector/store.h"

namespace perfcast::collector {
namespace {

void respell(std::vector<Run>& rows, const std::set<std::string>& known) {
  const std::set<std::string> given = parameter_names(rows);
  for (const std::string& name : given) {
    for (const std::string& spelling : known) {
      if (known.contains(name) || given.contains(spelling) || strcasecmp(name.c_str(), spelling.c_str()) != 0)
        continue;
      for (Run& row : rows) {
        if (auto param = row.params.extract(name)) row.params[spelling] = param.mapped();
      }
    }
  }
}

}  // namespace

std::string row_key(const Run& run) {
  std::string key = fmt::to_string(run.status == Status::ok ? *run.seconds : 0);
  for (const auto& [name, value] : run.params) {
    if (value.empty()) continue;
    const auto number = base::parse_number(value);
    ((key += '\0') += name) += '\0';
    key += number ? fmt::to_string(*number) : value;
  }
  return key;
}

size_t import_runs(std::vector<Run> rows, const std::string& app, const std::string& machine,
                   const std::filesystem::path& store_folder, const base::Warn& warn) {
  std::error_code failure;
  std::filesystem::create_directories(store_folder, failure);
  if (failure) throw base::Error(fmt::format("cannot make {}: {}", store_folder.string(), failure.message()));
  Store store(store_folder, warn);
  const std::vector<Run> known = store.runs({app, machine});
  respell(rows, parameter_names(known));

  std::unordered_map<std::string, long> stored;
  for (const Run& run : known) ++stored[row_key(run)];
  if (!known.empty()) std::erase_if(rows, [&](const Run& row) { return stored[row_key(row)]-- > 0; });
  const double now = seconds_since_1970();
  for (Run& row : rows) {
    row.id = new_run_id();
    row.app = app;
    row.machine = machine;
    row.started = now;
  }
  store.add(rows);
  return rows.size();
}

}  // namespace perfcast::collector
