// Chooses the functions and loops that are timed, and the points at which a function says where it is.
#pragma once

#include <llvm/IR/PassManager.h>

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "instrument/pass/counting.h"
#include "instrument/pass/origin.h"

namespace perfcast::pass {

// One file's nodes, as instrument/trace/places.h describes them.
class Nodes {
 public:
  using Id = uint32_t;
  struct Node {
    Id parent = 0;
    std::string name;
    std::string file;
    unsigned line = 0;
  };

  // The node for a place inside `outer`. That is `outer` itself where the place is on its path already.
  Id within(Id outer, const NamedSite& place);
  const std::vector<Node>& all() const { return nodes_; }

 private:
  std::vector<Node> nodes_{1};
  std::map<std::tuple<Id, std::string, unsigned>, Id> ids_;
};

// It refers only to blocks' starts, calls and terminators, which counting leaves in place.
struct Route {
  Nodes::Id entry = 0;
  llvm::MapVector<llvm::BasicBlock*, Nodes::Id> at_start;
  std::vector<std::pair<llvm::Instruction*, Nodes::Id>> before;
  std::vector<std::pair<llvm::Instruction*, Nodes::Id>> after;
};

// None for a function that is too slight for a frame of its own: its time goes to its caller.
std::optional<Route> plan_route(const MarkedFunction& marked, llvm::FunctionAnalysisManager& analyses,
                                const Sites& sites, SourceOrigin& origin, Nodes& nodes);

}  // namespace perfcast::pass
