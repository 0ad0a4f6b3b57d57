#include "study/runners/workspace.h"

#include "base/files.h"
#include "collector/store/paths.h"
#include "study/recipe/masking.h"

namespace perfcast::study {
namespace {

namespace fs = std::filesystem;

// A larger file that is no program or library is taken for input data, and is linked.
constexpr uintmax_t largest_copied_data = 64 << 20;
constexpr auto whole_tree =
    fs::copy_options::recursive | fs::copy_options::copy_symlinks | fs::copy_options::overwrite_existing;

// Times are kept, because make goes by them. The study file is linked, so that its secrets stay out of the
// store.
void copy_tree(const fs::path& from, const fs::path& to, const fs::path& store, const fs::path& study_file) {
  fs::create_directories(to);
  for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
    const fs::path target = to / entry.path().filename();
    if (entry.path() == store || entry.path() == store / collector::store_paths::studies) continue;
    if (entry.is_symlink()) {
      fs::copy_symlink(entry, target);
    } else if (entry.is_directory() && entry.path().filename() != ".git") {
      copy_tree(entry, target, store, study_file);
    } else if (!entry.is_regular_file() || entry.path() == study_file ||
               (entry.file_size() > largest_copied_data && target.extension() != ".a" &&
                target.extension() != ".o" &&
                (entry.status().permissions() & fs::perms::owner_exec) == fs::perms::none)) {
      fs::create_symlink(entry, target);
    } else {
      fs::copy_file(entry, target);
      fs::last_write_time(target, entry.last_write_time());
    }
  }
}

// The copy stands among links to the original's neighbours, so that ../data is still found.
fs::path private_copy(const fs::path& original, const fs::path& slot, const fs::path& store,
                      const fs::path& study_file) {
  const fs::path done = slot / "copy";
  if (!fs::exists(done)) {
    const fs::path partial = slot / "copying";
    fs::remove_all(partial);
    copy_tree(original, partial / original.filename(), store, study_file);
    std::error_code unreadable;
    for (const auto& entry : fs::directory_iterator(original.parent_path(), unreadable)) {
      if (entry.path() != original) fs::create_symlink(entry, partial / entry.path().filename());
    }
    fs::rename(partial, done);
  }
  return done / original.filename();
}

}  // namespace

Workspace::Workspace(const Assignment& assignment, const fs::path& trial_folder)
    : folder_(assignment.recipe.folder),
      trial_files_(trial_folder / collector::store_paths::trial_files),
      secrets_(secrets_of(assignment.recipe).distinctive()),
      watch_(trial_folder, folder_) {
  const fs::path slot = slot_folder(trial_folder.parent_path(), assignment.slot);
  const Steps steps = steps_of(assignment.recipe, assignment.order.params, any_trial_folder);
  built_ = slot / "built";
  build_key_ = typed_line(steps.build, build_environment(assignment.recipe, steps));
  fs::remove_all(trial_files_);  // A requeued job starts again.
  fs::create_directories(trial_files_);
  if (assignment.slot.shared && !assignment.recipe.build.empty())
    folder_ = private_copy(folder_, slot, assignment.store, assignment.recipe.file);
}

Workspace::~Workspace() { mask_printed(trial_files_.parent_path(), secrets_); }

std::optional<std::string> Workspace::reuse_build(const fs::path& output) const {
  if (!fs::exists(built_ / "key") || base::read_file(built_ / "key") != build_key_) return std::nullopt;
  std::string failure = base::read_file(built_ / "failure");
  if (failure.empty())
    fs::copy(built_ / "files", trial_files_, whole_tree);
  else
    fs::copy(built_ / "output", output, whole_tree);
  return failure;
}

void Workspace::begin_build() const {
  fs::remove(built_ / "key");
  fs::remove_all(built_);
}

void Workspace::end_build(const fs::path& output, const std::string& failure) {
  watch_.note_build_end();
  mask_in_file(output, secrets_);
  fs::create_directories(built_);
  fs::copy(trial_files_, built_ / "files", whole_tree);
  fs::copy(output, built_ / "output");
  base::write_file(built_ / "failure", failure);
  base::write_file(built_ / "key", build_key_);
}

}  // namespace perfcast::study
