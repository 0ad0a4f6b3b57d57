// How what a script reads flows through its variables, in whatever order they are assigned.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace perfcast::collector {

// Each matters to fewer decisions than the one before.
enum class TaintKind {
  results,    // the content of a file, or a program's output
  presence,   // whether a file is there
  condition,  // the clock or a status, on which only a loop's end depends
};

// The sources are named by their numbers, and variables by their names.
using Taint = std::set<std::string>;

inline void join(Taint& into, const Taint& more) { into.insert(more.begin(), more.end()); }

class TaintGraph {
 public:
  // It may read what so many commands of work have made. Returns its name.
  std::string add_source(TaintKind kind, size_t follows);
  size_t sources() const { return sources_.size(); }
  // For the sources from that one on.
  void let_follow(size_t first, size_t follows);

  void assign(const std::string& variable, const Taint& taint) { join(variables_[variable], taint); }
  // Joins two under one new name, so that a long chain is not copied again and again.
  void bundle(Taint& into, const Taint& more);

  // For each source and variable, the most work that may have made what reaches it from sources up to that
  // kind.
  std::map<std::string, size_t> work_behind(TaintKind last) const;

 private:
  struct Source {
    TaintKind kind = TaintKind::results;
    size_t follows = 0;
  };

  std::vector<Source> sources_;
  std::map<std::string, Taint> variables_;
};

}  // namespace perfcast::collector
