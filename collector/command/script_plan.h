// What a shell script's text says of its work: which commands do some, and where its course depends on their
// results. It reads any text, and takes what it does not know for work.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace perfcast::collector {

// Any command but a shell's own and the utilities (instrument/trace/utilities.h).
struct PlannedWork {
  std::string app;       // as default_app() names it; empty where a variable chooses it
  bool repeats = false;  // in a loop or a function

  bool may_be(const std::string& started) const { return app.empty() || app == started; }
};

// A loop, a branch, an argument or a pipe by which results decide what work is done.
struct Decision {
  size_t line = 0;
  size_t follows = 0;  // so many of the first commands of work may have made those results
  bool is_loop = false;
  bool tests_files = false;  // only by whether they are there
};

struct ScriptPlan {
  std::vector<PlannedWork> work;       // in the order of the text
  std::vector<Decision> decisions;     // by `follows`
  bool has_loose_background = false;   // other than steps that all start together, and are all waited for
  std::set<std::string> echoed_words;  // in lower case, of the lines that have `echo` or `printf`
};

ScriptPlan plan_of_script(std::string_view text);

}  // namespace perfcast::collector
