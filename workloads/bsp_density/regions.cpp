#include "workloads/bsp_density/regions.h"

#include "workloads/bsp_density/bit_planes.h"
#include "workloads/bsp_density/score.h"
#include "workloads/program/random.h"

namespace perfcast::workloads::bsp {

double Regions::score() const {
  double fit = 0;
  for (const Node& node : nodes) fit += node.is_region() ? box_fit(node.points, node.depth) : 0;
  return log_score(fit, points, static_cast<double>(size()));
}

double Regions::probability(const Node& region) const {
  return (region.points + prior_count) / (points + static_cast<double>(size()) * prior_count);
}

double Regions::log_density(std::span<const double> unit) const {
  const Node* node = nodes.data();
  while (!node->is_region()) {
    const bool upper = (fixed_point(unit[node->axis]) >> (max_depth - 1 - node->depth) & 1) != 0;
    node = upper ? &nodes[node->upper] : node + 1;
  }
  return std::log(probability(*node)) + node->depth * std::numbers::ln2;
}

uint64_t Regions::fingerprint(uint64_t hash) const {
  for (const Node& node : nodes) hash = mix(mix(mix(hash, node.upper), node.axis), node.points);
  return hash;
}

}  // namespace perfcast::workloads::bsp
