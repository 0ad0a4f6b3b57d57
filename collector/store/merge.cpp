// The part of Store that takes in another store's runs.
#include <fmt/format.h>

#include <unordered_map>
#include <unordered_set>

#include "base/text.h"
#include "collector/store/errors.h"
#include "collector/store/import.h"
#include "collector/store/run_folder.h"
#include "collector/store/writer.h"

namespace perfcast::collector {
namespace {

std::string measurement_of(const base::Run& run) {
  return fmt::format("{}\n{}\n{}", run.app, run.machine, row_key(run));
}

std::string content_of(const base::Run& run) {
  return fmt::format("{}\n{} {}", measurement_of(run), base::name_of(run.status), run.seconds.value_or(0));
}

// Tells which of another store's runs are new to this one.
class Admission {
 public:
  Admission(const std::vector<base::Run>& own, const std::vector<base::Run>& others) {
    std::unordered_set<std::string_view> other_ids;
    for (const base::Run& run : others) other_ids.insert(run.id);
    for (const base::Run& run : own) {
      contents_[run.id] = content_of(run);
      if (!other_ids.contains(run.id)) ++unmatched_[measurement_of(run)];
    }
  }

  // The id to store it under, if it is new. Counts it.
  std::optional<std::string> admit(const base::Run& run, Merged& merged) {
    const std::string content = content_of(run);
    std::string id = run.id;
    if (const auto own = contents_.find(id); own != contents_.end() && own->second != content) {
      // As when one store was copied while the job ran. The new id is the same in the next merge.
      id = fmt::format("{:016x}", base::stable_hash(run.id + content));
      merged.clashes.push_back(
          fmt::format("run {} differs between the stores; the other's is run {} here", run.id, id));
    }
    // One file that was imported into both stores has other ids in each.
    const bool known =
        contents_.contains(id) || (run.command.empty() && unmatched_[measurement_of(run)]-- > 0);
    ++(known ? merged.known : merged.added);
    if (known) return std::nullopt;
    contents_[id] = content;
    return id;
  }

 private:
  std::unordered_map<std::string, std::string> contents_;  // by id
  std::unordered_map<std::string, long> unmatched_;
};

}  // namespace

Merged Store::merge(const Store& other, bool dry_run) {
  if (!dry_run) check_writable();
  const std::vector<base::Run> stored = other.runs({});
  Admission admission(runs({}), stored);
  Merged merged;
  guarded([&] {
    StoreWriter writer(*database_);
    std::unordered_set<std::string> seen;
    for (base::Run run : stored) {
      seen.insert(run.id);
      const auto id = admission.admit(run, merged);
      if (!id || dry_run) continue;
      const bool imported = run.command.empty();
      const Profile profile = imported ? Profile() : other.profile(run);
      const auto traces = imported ? std::vector<std::string>() : other.traces(run);
      run.id = *id;
      writer.add(run, profile, traces);
    }
    for (const std::filesystem::path& folder : folders_to_take_in(other.folder_)) {
      if (seen.contains(folder.filename())) continue;
      WholeRun whole;
      try {
        whole = read_whole_run(folder);
      } catch (const base::Error& fault) {
        merged.left.emplace_back(fault.what());
        continue;
      }
      const auto id = admission.admit(whole.run, merged);
      if (!id || dry_run) continue;
      whole.run.id = *id;
      writer.add(whole.run, whole.profile, whole.traces);
    }
    writer.commit();
  });
  return merged;
}

}  // namespace perfcast::collector
