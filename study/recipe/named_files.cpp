#include "study/recipe/named_files.h"

#include <glob.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "base/process.h"
#include "collector/store/paths.h"
#include "study/recipe/absent.h"
#include "study/recipe/placeholders.h"

namespace perfcast::study {
namespace {

namespace fs = std::filesystem;

// Each file is searched before each trial. A larger text is data, and a larger program is mostly libraries.
constexpr uintmax_t largest_searched_text = 256 << 10;
constexpr uintmax_t largest_searched_program = 8 << 20;
constexpr size_t most_searched_files = 64;
constexpr size_t most_files_beside_a_build = 2000;

bool is_source(const fs::path& path) {
  static const std::set<std::string> endings = {".c",   ".cc",  ".cpp", ".cxx", ".cu",   ".cuh", ".h",
                                                ".hpp", ".f",   ".F",   ".f90", ".F90",  ".inc", ".rs",
                                                ".go",  ".hip", ".cl",  ".mk",  ".cmake"};
  return endings.contains(path.extension()) || path.filename() == "Makefile" ||
         path.filename() == "makefile" || path.filename() == "CMakeLists.txt";
}

bool lies_in(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

std::string with_variables(const std::string& line, const Variables& own) {
  static const RE2 variable(R"((?s)(.*?)(\$\{?(\w+)\}?|~\B))", RE2::Latin1);
  re2::StringPiece rest(line);
  std::string filled;
  for (std::string before, whole, name; RE2::Consume(&rest, variable, &before, &whole, &name);) {
    const char* value = own.contains(name) ? own.at(name).c_str()
                        : name == "PWD"    ? "."
                                           : std::getenv(name.empty() ? "HOME" : name.c_str());
    (filled += before) += value ? value : whole;
  }
  return filled.append(rest.data(), rest.size());
}

std::vector<std::string> matches_of(const fs::path& folder, const std::string& pattern) {
  std::string escaped = folder;
  RE2::GlobalReplace(&escaped, R"([*?\[\\])", R"(\\\0)");
  glob_t found{};
  glob((fs::path(escaped) / pattern).c_str(), 0, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

// Of the study's `inputs` that start with "!", or of the others.
std::set<std::string> matches_in(const Recipe& recipe, const base::Params& params, bool excluded) {
  std::set<std::string> names;
  for (const std::string& pattern : recipe.inputs) {
    if (pattern.starts_with('!') != excluded) continue;
    for (const fs::path path : matches_of(
             recipe.folder, fill_text(pattern.substr(excluded ? 1 : 0), with_otherwise(recipe, params))))
      names.insert(path.lexically_proximate(recipe.folder));
  }
  return names;
}

class FileSearch {
 public:
  FileSearch(const Recipe& recipe, fs::path store) : recipe_(recipe), store_(std::move(store)) {
    std::error_code unreadable;
    for (const auto& entry : fs::directory_iterator(recipe.folder, unreadable))
      beside_.insert(entry.path().filename());
  }

  void read_line(const std::string& line, fs::path folder, int depth = 0) {
    static const RE2 token(R"re(([\s;&|()<>`]*)((?:'[^']*'|"[^"]*"|\\.|[^\s;&|()<>`'"\\])+))re", RE2::Latin1);
    static const RE2 writes(R"(-o|tee|touch|rm|mkdir|-*(out|output|log|save)([-_]?(file|dir|path))?|of)");
    static const RE2 quoting(R"(['"]|\\(.))", RE2::Latin1);
    re2::StringPiece rest(line);
    std::string previous;
    for (std::string before, word; RE2::FindAndConsume(&rest, token, &before, &word); previous = word) {
      RE2::GlobalReplace(&word, quoting, R"(\1)");
      const size_t equals = word.find('=');
      if (before.find('>') != std::string::npos || RE2::FullMatch(previous, writes)) {
        written_.insert((folder / word).lexically_normal());
      } else if (equals != std::string::npos && RE2::FullMatch(word.substr(0, equals), writes)) {
        written_.insert((folder / word.substr(equals + 1)).lexically_normal());
      } else if (previous == "cd") {
        folder /= word;
      } else if (!add_word(word, folder) && depth < 2) {
        // As in sh -c '...', --input=a,b and @list.
        std::string parts = word;
        if (RE2::GlobalReplace(&parts, "[=,:@]", " ") > 0 || word.find(' ') != std::string::npos)
          read_line(parts, folder, depth + 1);
      }
    }
  }

  bool add_word(const std::string& word, const fs::path& folder) {
    if (word.empty() || word.starts_with('-')) return false;
    if (add(folder / word)) return true;
    if (word.find_first_of("*?[") != std::string::npos && word != "*") {
      for (const std::string& path : matches_of(folder, word)) add(path);
    }
    const auto program = word.find('/') == std::string::npos ? base::find_program(word) : std::nullopt;
    if (program) return add(fs::absolute(*program));
    std::string module = word;  // as after python -m
    std::ranges::replace(module, '.', '/');
    return add(folder / (module + ".py"));
  }

  // Breadth first, so that a folder of data does not use up the count.
  void add_sources() {
    std::vector<fs::path> folders = {recipe_.folder};
    size_t seen = 0;
    for (size_t i = 0; i < folders.size(); ++i) {
      std::error_code failure;
      if (i > 0 && fs::exists(folders[i] / "CMakeCache.txt", failure)) continue;
      for (const auto& entry : fs::directory_iterator(folders[i], failure)) {
        if (++seen > most_files_beside_a_build) return;
        if (entry.path().filename().string().starts_with('.') || entry.path() == store_) continue;
        if (is_source(entry.path())) add(entry.path(), false);
        if (entry.is_directory(failure) && !entry.is_symlink(failure)) folders.push_back(entry.path());
      }
    }
  }

  std::set<std::string> finish() {
    for (size_t i = 0; i < std::min(to_search_.size(), most_searched_files); ++i)
      search(fs::path(to_search_[i]));
    std::set<std::string> names;
    for (const fs::path& path : found_) {
      if (written_.contains(path)) continue;
      names.insert(lies_in(path, recipe_.folder.parent_path()) ? path.lexically_relative(recipe_.folder)
                                                               : path);
    }
    return names;
  }

 private:
  // Whether there is such a file or folder.
  bool add(const fs::path& given, bool searched = true) {
    fs::path path = given.lexically_normal();
    if (!path.has_filename()) path = path.parent_path();
    std::error_code absent;
    const fs::file_status status = fs::status(path, absent);
    if (!fs::is_regular_file(status) && !fs::is_directory(status)) return false;
    // The system's own files change with each update, and seldom are what is measured.
    const auto holds_path = [&](const char* folder) { return lies_in(path, folder); };
    const bool is_scratch = (status.permissions() & fs::perms::sticky_bit) != fs::perms::none;
    if (is_scratch || path == recipe_.file || lies_in(recipe_.folder, path) || lies_in(store_, path) ||
        (lies_in(path, store_) && !lies_in(recipe_.folder, store_)) ||
        std::ranges::any_of(std::array{"/dev", "/proc", "/sys", "/bin", "/usr/bin", "/etc"}, holds_path))
      return true;
    if (fs::is_regular_file(status) && searched && std::ranges::count(to_search_, path) == 0)
      to_search_.push_back(path);
    // A build makes the program anew for each configuration, and its sources stand for it.
    if (recipe_.build.empty() || !lies_in(path, recipe_.folder) || !is_compiled(path)) found_.insert(path);
    return true;
  }

  static bool is_compiled(const fs::path& path) {
    std::string magic(4, '\0');
    std::ifstream(path).read(magic.data(), std::ssize(magic));
    return magic == "\177ELF" || magic == "!<ar";
  }

  // A script is read as lines are. In any other file, only names of what lies in the study's folder count.
  void search(const fs::path& file) {
    std::error_code gone;
    const bool compiled = is_compiled(file);
    if (written_.contains(file) ||
        fs::file_size(file, gone) > (compiled ? largest_searched_program : largest_searched_text))
      return;
    std::string text(std::istreambuf_iterator(std::ifstream(file).rdbuf()), {});
    static const RE2 shell_script(R"(^#![^\n]*sh\b)", RE2::Latin1);
    static const RE2 comment(R"((?m)(^|\s)#(?:[^i].*|i[^n].*)?$)", RE2::Latin1);  // but no #include
    const bool is_script = file.extension() == ".sh" || RE2::PartialMatch(text, shell_script);
    if (!compiled) RE2::GlobalReplace(&text, comment, "");
    if (is_script) return read_line(with_variables(text, {}), recipe_.folder);
    static const RE2 name(R"(([\w./+-]{3,}))", RE2::Latin1);
    re2::StringPiece rest(text);
    std::set<std::string> seen;
    for (std::string word; RE2::FindAndConsume(&rest, name, &word);) {
      if (word.starts_with("./")) word.erase(0, 2);
      const bool is_near = beside_.contains(word.substr(0, word.find('/'))) ||
                           (!compiled && (word.starts_with("../") || word.starts_with('/')));
      // A bare word such as "data" or "build" is too often only a word.
      if (is_near && !word.ends_with(".md") && !word.ends_with(".rst") && seen.insert(word).second &&
          !fs::is_directory(recipe_.folder / word, gone))
        add(recipe_.folder / word);
      if (file.extension() == ".py" && beside_.contains(word + ".py")) add(recipe_.folder / (word + ".py"));
    }
  }

  const Recipe& recipe_;
  fs::path store_;
  std::set<std::string> beside_;  // the names in the study's folder
  std::set<fs::path> found_;
  std::set<fs::path> written_;
  std::vector<fs::path> to_search_;
};

}  // namespace

std::set<std::string> named_files(const Recipe& recipe, const base::Params& params, const fs::path& store) {
  const Steps steps = steps_of(recipe, params, store / collector::store_paths::studies);
  FileSearch search(recipe, store);
  for (const std::string* line : {&steps.build, &steps.command, &steps.check})
    search.read_line(with_variables(*line, steps.environment), recipe.folder);
  for (const auto& [name, value] : steps.environment) {
    if (!name.ends_with("PATH") || value.find(':') == std::string::npos) {
      if (!search.add_word(value, recipe.folder)) search.read_line(value, recipe.folder);
    }
  }
  if (!recipe.build.empty()) search.add_sources();
  std::set<std::string> names = search.finish();
  names.merge(matches_in(recipe, params, false));
  for (const std::string& name : excluded_inputs(recipe, params)) names.erase(name);
  return names;
}

std::set<std::string> listed_inputs(const Recipe& recipe, const base::Params& params) {
  std::set<std::string> names = matches_in(recipe, params, false);
  for (const std::string& name : excluded_inputs(recipe, params)) names.erase(name);
  return names;
}

std::set<std::string> excluded_inputs(const Recipe& recipe, const base::Params& params) {
  return matches_in(recipe, params, true);
}

}  // namespace perfcast::study
