#include "instrument/pass/sites.h"

namespace perfcast::pass {

void Sites::keep_only(llvm::StringRef names_by_line) {
  keep_.emplace();
  while (!names_by_line.empty()) {
    const auto [line, rest] = names_by_line.split('\n');
    keep_->insert(line.trim().str());
    names_by_line = rest;
  }
}

SiteId Sites::add(NamedSite site) {
  const auto [found, added] = ids_.try_emplace({site.name, site.file, site.line, site.column}, sites_.size());
  if (added) sites_.push_back(std::move(site));
  return found->second;
}

SiteId Sites::part_of(SiteId loop, trace::Quantity quantity, unsigned comparison) {
  using trace::Quantity;
  NamedSite part = sites_[loop];
  part.name = trace::feature_name(part.name, quantity, comparison);
  if (quantity != Quantity::entries) part.kind = trace::Kind::value;
  part.role = quantity == Quantity::cursor  ? trace::Role::cursor
              : quantity == Quantity::bound ? trace::Role::bound
                                            : trace::Role::entries;
  return add(std::move(part));
}

void Sites::number_repeats() {
  const std::string* previous = nullptr;
  unsigned repeat = 0;
  for (const auto& [key, id] : ids_) {
    const std::string& name = std::get<0>(key);
    repeat = previous && *previous == name ? repeat + 1 : 1;
    previous = &name;
    if (repeat > 1) sites_[id].name += "#" + std::to_string(repeat);
  }
}

}  // namespace perfcast::pass
