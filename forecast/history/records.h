// The files of a history.
//
// A file's name is VERSION_KIND_STARTED_KEY_RUN_SECONDS. It holds a checksum of 16 digits, then CBOR. Names
// of another version are passed over. A run's KEY is that of its start, a dash, and that of its end, as it
// may have written a file that its command names.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

namespace perfcast::forecast {

struct RecordKind {
  const char* prefix;
  size_t kept;
};

inline constexpr RecordKind probe_records{"1_probe_", 200};
inline constexpr RecordKind input_records{"1_inputs_", 30};
inline constexpr RecordKind submitted_records{"1_submitted_", 2000};
inline constexpr RecordKind memory_records{"1_memory_", 30};
inline constexpr RecordKind run_records{"1_run_", 30};
inline constexpr RecordKind score_records{"1_score_", 100};
inline constexpr RecordKind scan_records{"1_scan_", 5};

std::string checksum_of(std::string_view text);

struct HistoryRecord {
  std::filesystem::path file;
  double started = 0;
  std::string key;
  std::string run;
  double seconds = 0;

  bool is_run_of(const std::string& job) const { return key.starts_with(job) || key.ends_with(job); }

  // Throws where another job has removed the file, or it is damaged.
  nlohmann::json content() const;

  template <typename Part>
  std::optional<Part> part(const char* name) const try {
    return content().at(name).get<Part>();
  } catch (const std::exception&) {
    return std::nullopt;
  }
};

// The latest first.
std::vector<HistoryRecord> records_in(const std::filesystem::path& folder, const RecordKind& kind);

// Also removes the oldest of its kind. Throws.
void add_record(const std::filesystem::path& folder, const RecordKind& kind, const HistoryRecord& record,
                const nlohmann::json& content);
// By the umask, and not with the other store's mode.
void copy_record(const std::filesystem::path& from, const std::filesystem::path& to);

// Empty for a user without a home.
std::filesystem::path probes_folder();
// Of each program and machine.
std::vector<std::filesystem::path> folders_in(const std::filesystem::path& store);

}  // namespace perfcast::forecast
