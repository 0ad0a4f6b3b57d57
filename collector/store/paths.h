// The names of all that lies in a store; docs/store.md says what each holds. It needs no library, so that the
// C API can find a model without linking the database.
#pragma once

#include <array>
#include <string_view>

namespace perfcast::collector::store_paths {

inline constexpr const char* default_store = ".perfcast";

inline constexpr const char* database = "runs.db";
inline constexpr const char* database_journal = "runs.db-journal";  // SQLite names it
inline constexpr const char* running = "running";
inline constexpr const char* incoming = "incoming";
inline constexpr const char* models = "models";
inline constexpr const char* history = "history";
inline constexpr const char* studies = "studies";
inline constexpr const char* baselines = "baselines";
inline constexpr const char* trash = "trash";
inline constexpr const char* lock = "lock";
// No command writes its output to one of these, or into it, or to a key.
inline constexpr std::array reserved{database, database_journal, running,   incoming, models,
                                     history,  studies,          baselines, trash,    lock};

inline constexpr const char* git_ignore = ".gitignore";
inline constexpr std::string_view lease_prefix = "lease.";
inline constexpr std::string_view key_prefix = "key.";
inline constexpr std::string_view scratch_prefix = "probe.";

// In a trial's folder: its {trial_dir}, which is the job's to write.
inline constexpr const char* trial_files = "files";

}  // namespace perfcast::collector::store_paths
