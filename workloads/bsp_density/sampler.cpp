#include "workloads/bsp_density/sampler.h"

#include <algorithm>
#include <limits>

#include "workloads/bsp_density/forest.h"
#include "workloads/bsp_density/score.h"

namespace perfcast::workloads::bsp {
namespace {

constexpr double log_of_zero = -std::numeric_limits<double>::infinity();

struct Particle {
  NodeId root = 0;
  double fit = 0;         // the sum of box_fit
  double log_weight = 0;  // since the last resampling; log_of_zero once it has no cut left
};

class Sampler {
 public:
  Sampler(RegionCounter& counter, uint32_t points, std::span<const Values> axes, const Sampling& sampling)
      : axes_(axes.size()),
        boxes_(counter, points, axes),
        forest_(boxes_, counter.team()),
        random_(sampling.seed, 0),
        best_score_(log_score(boxes_[whole_cube].fit, points, 1)),
        particles_(sampling.particles, Particle{best_root_, boxes_[whole_cube].fit}) {}

  // Every particle cuts one box. False if none could.
  bool advance() {
    draw_moves();
    boxes_.count_new();
    forest_.cut(moves_);
    const Forest::Move* move = moves_.data();
    for (Particle& particle : particles_) {
      if (particle.log_weight == log_of_zero) continue;
      particle.root = move->root;
      particle.fit += move->gain;
      ++move;
    }
    if (forest_.is_overgrown()) collect();
    return !moves_.empty();
  }

  // False if no particle, each of that many regions, beats the best so far.
  bool improves(uint32_t regions) {
    const Particle& leader = *std::ranges::max_element(particles_, {}, &Particle::fit);
    const double score = log_score(leader.fit, boxes_[whole_cube].points, regions);
    if (score <= best_score_) return false;
    best_score_ = score;
    best_root_ = leader.root;
    return true;
  }

  // Systematic: one random offset, and then equal steps through the summed weights.
  void resample() {
    const double most = std::ranges::max(particles_, {}, &Particle::log_weight).log_weight;
    std::vector<double> summed;
    summed.reserve(particles_.size());
    double sum = 0;
    for (const Particle& particle : particles_) summed.push_back(sum += std::exp(particle.log_weight - most));
    const std::vector<Particle> before = particles_;
    const double offset = random_.uniform();
    size_t from = 0;
    for (size_t i = 0; i < particles_.size(); ++i) {
      const double mark = sum * (static_cast<double>(i) + offset) / static_cast<double>(particles_.size());
      while (summed[from] <= mark && summed[from] < sum) ++from;
      particles_[i] = {before[from].root, before[from].fit};
    }
  }

  Regions best() const {
    Regions regions{boxes_[whole_cube].points};
    std::vector<uint32_t> depths(axes_);
    write_tree(best_root_, depths, 0, regions.nodes);
    return regions;
  }

 private:
  // One for each particle that has a cut left.
  void draw_moves() {
    moves_.clear();
    for (Particle& particle : particles_) {
      const Weight all_cuts = forest_[particle.root].weight;
      if (all_cuts.is_zero()) {
        particle.fit = particle.log_weight = log_of_zero;
        continue;
      }
      // The score grows by the cut's weight, and the cut is drawn with the chance weight / all_cuts.
      particle.log_weight += all_cuts.log();
      moves_.push_back({particle.root});
    }
    forest_.draw(moves_, random_.bits());
    for (Forest::Move& move : moves_) {
      if (move.halves[0] == whole_cube) move.halves = boxes_.halves(move.box, move.axis);
    }
  }

  void collect() {
    std::vector<NodeId*> roots{&best_root_};
    for (Particle& particle : particles_) roots.push_back(&particle.root);
    forest_.keep_only(roots);
  }

  void write_tree(NodeId id, std::vector<uint32_t>& depths, uint32_t cuts,
                  std::vector<Regions::Node>& nodes) const {
    const Forest::Node& node = forest_[id];
    if (node.is_leaf()) return nodes.push_back({.depth = cuts, .points = boxes_[node.label].points});
    const size_t place = nodes.size();
    nodes.push_back({.axis = node.label, .depth = depths[node.label]++});
    write_tree(node.below[0], depths, cuts + 1, nodes);
    nodes[place].upper = nodes.size();
    write_tree(node.below[1], depths, cuts + 1, nodes);
    --depths[node.label];
  }

  size_t axes_;
  Boxes boxes_;
  Forest forest_;
  SeededRandom random_;
  NodeId best_root_ = 0;
  double best_score_;
  std::vector<Particle> particles_;
  std::vector<Forest::Move> moves_;
};

}  // namespace

Regions sample_regions(RegionCounter& counter, uint32_t points, std::span<const Values> axes,
                       const Sampling& sampling) {
  Sampler sampler(counter, points, axes, sampling);
  int idle_levels = 0;
  for (uint32_t level = 1; level < sampling.max_regions && idle_levels < sampling.patience; ++level) {
    if (!sampler.advance()) break;
    idle_levels = sampler.improves(level + 1) ? 0 : idle_levels + 1;
    if (level % sampling.resample_every == 0) sampler.resample();
  }
  return sampler.best();
}

}  // namespace perfcast::workloads::bsp
