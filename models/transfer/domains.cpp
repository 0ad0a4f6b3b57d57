#include "models/transfer/domains.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "models/regression/parts.h"

namespace perfcast::models {
namespace {

// A few runs cannot tell more recorded features apart, and each is one more that a probe must wait for.
constexpr size_t most_added = 2;
// Each input has settings to draw. Parameters beyond these are left to the new runs' own model.
constexpr size_t most_new_parameters = 64;

void widen(Domain& domain, const Domain& known) {
  if (known.has_numbers) {
    domain.min = domain.has_numbers ? std::min(domain.min, known.min) : known.min;
    domain.max = domain.has_numbers ? std::max(domain.max, known.max) : known.max;
    domain.knee = known.knee > 0 ? known.knee : domain.knee;
    domain.has_numbers = true;
  }
  for (const std::string& word : known.words) {
    if (std::ranges::count(domain.words, word) == 0) domain.words.push_back(word);
  }
  domain.sometimes_absent |= known.sometimes_absent;
}

std::vector<Domain> usable_features(const std::vector<std::string>& inputs, const std::vector<Domain>& seen) {
  std::vector<Domain> usable;
  for (const std::string& input : inputs) {
    const auto domain = std::ranges::find(seen, input, &Domain::input);
    if (domain != seen.end() && domain->varies() && !domain->sometimes_absent) usable.push_back(*domain);
  }
  return usable;
}

}  // namespace

std::vector<Domain> joint_domains(const std::vector<Example>& examples, const FitOptions& options,
                                  const Regression& source) {
  const std::vector<Domain> seen = find_domains(examples);
  std::vector<Domain> joint;
  std::vector<std::string> wanted;
  bool any_common = false;
  for (const Domain& known : source.parts().encoding.domains) {
    const auto domain = std::ranges::find(seen, known.input, &Domain::input);
    any_common |= domain != seen.end();
    if (std::ranges::count(source.parts().drivers, known.input, &Driver::input) == 0) continue;
    wanted.push_back(known.input);
    if (domain != seen.end()) widen(joint.emplace_back(*domain), known);
  }
  if (!any_common && !wanted.empty()) {
    throw base::BadInput(fmt::format("the source predicts from {}, and the new runs have none of these",
                                     fmt::join(wanted, ", ")),
                         "name a model of the same program");
  }
  std::vector<Domain> added = options.select ? usable_features(options.added, seen) : seen;
  added.resize(std::min(added.size(), options.select ? most_added : most_new_parameters));
  add_missing(joint, added);
  return joint;
}

void widen_all(std::vector<Domain>& domains, const std::vector<Domain>& others) {
  for (Domain& domain : domains) {
    const auto other = std::ranges::find(others, domain.input, &Domain::input);
    if (other != others.end()) widen(domain, *other);
  }
}

void add_missing(std::vector<Domain>& domains, const std::vector<Domain>& others) {
  for (const Domain& other : others) {
    if (std::ranges::count(domains, other.input, &Domain::input) == 0) domains.push_back(other);
  }
}

}  // namespace perfcast::models
