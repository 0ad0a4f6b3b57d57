#include "collector/command/taint.h"

#include <algorithm>
#include <queue>
#include <utility>

namespace perfcast::collector {

std::string TaintGraph::add_source(TaintKind kind, size_t follows) {
  sources_.push_back({kind, follows});
  return "#" + std::to_string(sources_.size() - 1);
}

void TaintGraph::let_follow(size_t first, size_t follows) {
  for (size_t i = first; i < sources_.size(); ++i)
    sources_[i].follows = std::max(sources_[i].follows, follows);
}

void TaintGraph::bundle(Taint& into, const Taint& more) {
  if (more.empty()) return;
  const std::string name = "@" + std::to_string(variables_.size());
  join(variables_[name] = std::exchange(into, {name}), more);
}

std::map<std::string, size_t> TaintGraph::work_behind(TaintKind last) const {
  std::multimap<std::string, std::string> flows;
  for (const auto& [variable, taint] : variables_) {
    for (const std::string& from : taint) flows.emplace(from, variable);
  }
  std::priority_queue<std::pair<size_t, std::string>> open;
  for (size_t i = 0; i < sources_.size(); ++i) {
    if (sources_[i].kind <= last) open.emplace(sources_[i].follows, "#" + std::to_string(i));
  }
  std::map<std::string, size_t> behind;
  while (!open.empty()) {
    const auto [follows, name] = open.top();
    open.pop();
    if (!behind.emplace(name, follows).second) continue;
    for (auto [flow, end] = flows.equal_range(name); flow != end; ++flow) open.emplace(follows, flow->second);
  }
  return behind;
}

}  // namespace perfcast::collector
