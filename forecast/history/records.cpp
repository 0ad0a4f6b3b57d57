#include "forecast/history/records.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/number.h"
#include "base/process.h"
#include "base/text.h"
#include "collector/store/paths.h"
#include "forecast/shelf/check_files.h"

namespace perfcast::forecast {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr size_t most_record_bytes = 4 << 20;

}  // namespace

std::string checksum_of(std::string_view text) { return fmt::format("{:016x}", base::stable_hash(text)); }

json HistoryRecord::content() const {
  const std::string bytes = base::read_file(file, most_record_bytes);
  const std::string body = bytes.substr(checksum_of("").size());
  if (!bytes.starts_with(checksum_of(body))) throw base::Error(file.string() + " is damaged");
  return json::from_cbor(body);
}

std::vector<HistoryRecord> records_in(const fs::path& folder, const RecordKind& kind) {
  std::vector<HistoryRecord> records;
  for (const std::string& name : check_names(folder, kind.prefix)) {
    const std::vector<std::string> fields = base::split(name, '_');
    if (fields.size() == 6 && base::parse_number(fields[5]))
      records.push_back({folder / name, base::parse_number(fields[2]).value_or(0), fields[3], fields[4],
                         *base::parse_number(fields[5])});
  }
  std::ranges::reverse(records);
  return records;
}

void add_record(const fs::path& folder, const RecordKind& kind, const HistoryRecord& record,
                const json& content) {
  std::string bytes;
  json::to_cbor(content, bytes);
  fs::create_directories(folder);
  base::write_file(folder / fmt::format("{}{:015.3f}_{}_{}_{:.4f}", kind.prefix, record.started, record.key,
                                        record.run, record.seconds),
                   checksum_of(bytes) + bytes);
  keep_latest_checks(folder, kind.prefix, kind.prefix, kind.kept);
}

fs::path probes_folder() {
  const fs::path cache = base::variable_text("XDG_CACHE_HOME");
  const fs::path home = base::variable_text("HOME");
  return cache.is_absolute()  ? cache / "perfcast/probes"
         : home.is_absolute() ? home / ".cache/perfcast/probes"
                              : "";
}

void copy_record(const fs::path& from, const fs::path& to) try {
  base::write_file(to, base::read_file(from, most_record_bytes));
} catch (const base::Error&) {
  return;
}

std::vector<fs::path> folders_in(const fs::path& store) {
  std::vector<fs::path> folders;
  const fs::path root = store / collector::store_paths::history;
  for (const std::string& program : check_names(root, "")) {
    for (const std::string& machine : check_names(root / program, ""))
      folders.push_back(root / program / machine);
  }
  return folders;
}

}  // namespace perfcast::forecast
