// The places in one compiled file that can become features, and their names.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "instrument/trace/feature_names.h"
#include "instrument/trace/module.h"

namespace perfcast::pass {

struct NamedSite {
  // FILE:FUNCTION:WHAT, such as "heat.c:solve:for(i<n)". It holds no line, so it survives edits elsewhere.
  std::string name;
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
  trace::Kind kind = trace::Kind::value;
  trace::Role role = trace::Role::none;
};

using SiteId = unsigned;

class Sites {
 public:
  // A lean build keeps only the named sites.
  void keep_only(llvm::StringRef names_by_line);

  // Instances of a template, and all assignments to one variable, give the same site.
  SiteId add(NamedSite site);
  // The site for a loop's entries, trips or flags, or for an operand of its exit comparison.
  SiteId part_of(SiteId loop, trace::Quantity quantity, unsigned comparison = 0);

  // Appends "#2", "#3", ... in source order to the names that repeat.
  void number_repeats();
  bool is_lean() const { return keep_.has_value(); }
  bool kept(SiteId id) const { return !keep_ || keep_->contains(sites_[id].name); }

  NamedSite& operator[](SiteId id) { return sites_[id]; }
  const NamedSite& operator[](SiteId id) const { return sites_[id]; }

 private:
  std::vector<NamedSite> sites_;
  std::map<std::tuple<std::string, std::string, unsigned, unsigned>, SiteId> ids_;
  std::optional<std::set<std::string>> keep_;
};

}  // namespace perfcast::pass
