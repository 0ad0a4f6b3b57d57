#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <map>

#include "base/error.h"
#include "tests/support/sandbox.h"
#include "tests/workloads/quick_mpi.h"
#include "workloads/program/random.h"
#include "workloads/splz/index_writer.h"
#include "workloads/splz/made_roads.h"
#include "workloads/splz/mapped_index.h"
#include "workloads/splz/moving_tree.h"

namespace perfcast::workloads::splz {
namespace {

using testing::HasSubstr;

// On the arcs as they were given, so it shares nothing with the product.
std::vector<uint64_t> bellman_ford(const Roads& roads, Vertex source) {
  std::vector<uint64_t> distances(roads.vertices, unreached);
  distances[source] = 0;
  for (bool changed = true; std::exchange(changed, false);) {
    for (const auto& [tail, head, weight] : roads.arcs) {
      if (distances[tail] == unreached || distances[tail] + weight >= distances[head]) continue;
      distances[head] = distances[tail] + weight;
      changed = true;
    }
  }
  return distances;
}

std::string write_index(const tests::Sandbox& box, const Roads& roads, const std::vector<Region>& regions,
                        uint32_t dictionary_distance) {
  OutputFile file(box.folder() / "index", {});
  const LinkLists incoming = incoming_links(roads);
  const JunctionNetwork network(incoming.view());
  IndexWriter writer(file, roads.vertices, dictionary_distance);
  for (const Region& region : regions) writer.add(region, make_block(network, region, dictionary_distance));
  writer.finish(incoming.view());
  return box.folder() / "index";
}

std::vector<uint64_t> distances_from(MappedIndex& index, Vertex source) {
  Tree tree;
  std::vector<uint64_t> distances;
  index.find_tree(source, tree);
  index.find_distances(source, tree, distances);
  return distances;
}

// Sparse ones fall apart; small weights bring ties and cycles of length 0.
Roads random_roads(SeededRandom& random) {
  Roads roads{static_cast<Vertex>(1 + random.below(25)), {}};
  const uint64_t weights = std::array<uint64_t, 4>{2, 4, 1000, uint64_t{1} << 32}[random.below(4)];
  const double two_way = 1.5 * random.uniform();
  const uint64_t longest_road = 1 + random.below(4);
  const auto weight = [&] { return static_cast<uint32_t>(random.below(weights)); };
  const Vertex junctions = roads.vertices;
  const auto junction = [&] { return static_cast<Vertex>(random.below(junctions)); };
  for (uint64_t left = random.below(uint64_t{3} * junctions); left > 0; --left) {
    Vertex tail = junction();
    for (uint64_t stops = random.below(longest_road) + 1; stops-- > 0;) {
      const Vertex head = stops > 0 ? roads.vertices++ : junction();
      roads.arcs.push_back({tail, head, weight()});
      if (random.uniform() < two_way) roads.arcs.push_back({head, tail, weight()});
      tail = head;
    }
  }
  return roads;
}

RC_GTEST_PROP(Splz, EverySourceHasDijkstrasDistancesOnAnyGraph, (uint64_t seed)) {
  SeededRandom random(seed, 0);
  const Roads roads = random_roads(random);
  const auto count = static_cast<Vertex>(1 + random.below(1 + random.below(roads.vertices)));
  std::vector<MapPoint> points(roads.vertices);
  for (MapPoint& point : points)
    point = {static_cast<double>(random.below(5)), static_cast<double>(random.below(5))};
  const tests::Sandbox box;
  MappedIndex index(write_index(
      box, roads,
      random.below(2) ? regions_by_distance(roads, count, seed) : regions_by_coordinates(points, count, seed),
      1 + random.below(5)));
  const LinkLists outgoing = reversed(group_by_head(roads.vertices, roads.arcs).view());
  const LinkLists incoming = incoming_links(roads);
  const JunctionNetwork network(incoming.view());
  ShortestPaths search;
  Tree tree;
  for (Vertex source = 0; source < roads.vertices; ++source) {
    dijkstra(outgoing.view(), std::span(&source, 1), search);
    RC_ASSERT(search.distances == bellman_ford(roads, source));
    RC_ASSERT(distances_from(index, source) == search.distances);
    index.find_tree(source, tree);
    RC_ASSERT(tree == MovingTree(Skeleton(network, std::span(&source, 1)), source).tree());
  }
}

// Vertex 0 is the hub. Every spoke leads to it; it leads to spoke 1, and that to the last.
Roads star(Vertex spokes) {
  Roads roads{spokes + 1, {{0, 1, 5}, {1, spokes, 1}}};
  for (Vertex spoke = 1; spoke <= spokes; ++spoke) roads.arcs.push_back({spoke, 0, spokes - spoke});
  return roads;
}

TEST(Splz, AVertexMayHaveMoreIncomingArcsThanAByteCounts) {
  for (const Vertex spokes : {255, 256, 600}) {
    const tests::Sandbox box;
    const Roads roads = star(spokes);
    MappedIndex index(write_index(box, roads, regions_by_distance(roads, 3, 1), 2));
    for (Vertex source = 0; source <= spokes; ++source)
      ASSERT_EQ(distances_from(index, source), bellman_ford(roads, source));
    Tree tree;
    index.find_tree(1, tree);
    EXPECT_EQ(index.parent_in(tree, 0), spokes);
  }
}

TEST(Splz, HelpersGetHelpersOfTheirOwn) {
  constexpr Vertex spokes = 70'000;
  constexpr Vertex source = spokes - 1000;
  const LinkLists incoming = incoming_links(star(spokes));
  EXPECT_EQ(incoming.view()[0].size(), 2);
  std::vector<uint64_t> distances;
  ASSERT_TRUE(measure_tree(
      incoming.view(),
      MovingTree(Skeleton(JunctionNetwork(incoming.view()), std::span(&source, 1)), source).tree(), source,
      distances));
  EXPECT_EQ(distances[spokes], 1000 + 5 + 1);
}

TEST(Splz, VerticesThatReachLittleTakeLittleRoom) {
  const tests::Sandbox box;
  Roads roads = make_roads(500, 1);
  roads.vertices = 1000;
  for (Vertex sink = 500; sink < 750; ++sink) roads.arcs.push_back({sink - 500, sink, 1});
  EXPECT_GT(
      compression_ratio(
          1000, MappedIndex(write_index(box, roads, regions_by_distance(roads, 10, 1), 1)).file_bytes()),
      12);
}

class DamagedIndex : public testing::Test {
 protected:
  DamagedIndex() {
    write_index(box_, roads_, regions_by_distance(roads_, 2, 1), 2);
    sound_ = box_.read("index");
  }

  // Asks for every source's distances, and says whether the index was refused.
  bool is_refused(const std::string& bytes) const {
    const std::string path = box_.folder() / "damaged";
    std::filesystem::remove(path);
    std::ofstream(path) << bytes;
    try {
      MappedIndex index(path);
      for (Vertex source = 0; source < roads_.vertices; ++source) distances_from(index, source);
    } catch (const base::BadInput&) {
      return true;
    }
    return false;
  }

  tests::Sandbox box_;
  Roads roads_ = make_roads(24, 3);
  std::string sound_;
};

TEST_F(DamagedIndex, CutAtAnyByteIsRefused) {
  EXPECT_FALSE(is_refused(sound_));
  for (size_t size = 0; size < sound_.size(); ++size) ASSERT_TRUE(is_refused(sound_.substr(0, size))) << size;
  EXPECT_TRUE(is_refused(sound_ + "x"));
}

TEST_F(DamagedIndex, ChangedAtAnyByteIsRefused) {
  size_t accepted = 0;
  for (size_t place = 0; place < sound_.size(); ++place) {
    std::string bytes = sound_;
    bytes[place] ^= 1 << place % 8;
    accepted += !is_refused(bytes);
  }
  EXPECT_LT(accepted, 8) << "only the padding before the tables is free";
}

// Makes the checksums fit, so that the damage reaches the decoder.
void reseal(std::string& bytes) {
  const auto all = std::as_bytes(std::span(bytes));
  Header header;
  std::memcpy(&header, bytes.data(), sizeof header);
  for (size_t region = 0; region < header.regions; ++region) {
    BlockEntry entry{};
    char* const place = &bytes[header.tables_offset + region * sizeof entry];
    std::memcpy(&entry, place, sizeof entry);
    if (entry.offset + entry.size <= all.size())
      entry.checksum = checksum(all.subspan(entry.offset, entry.size));
    std::memcpy(place, &entry, sizeof entry);
  }
  header.tables_checksum = checksum(all.subspan(header.tables_offset));
  header.own_checksum = checksum_of(header);
  std::memcpy(bytes.data(), &header, sizeof header);
}

TEST_F(DamagedIndex, ThatPassesItsChecksumsNeverCrashesOrHangs) {
  size_t refused = 0;
  for (size_t place = sizeof(Header); place < sound_.size(); ++place) {
    for (const int flip : {0x01, 0xF0}) {
      std::string bytes = sound_;
      bytes[place] ^= flip;
      reseal(bytes);
      refused += is_refused(bytes);
    }
  }
  EXPECT_GT(refused, sound_.size() / 2);
}

TEST(Splz, AFileAsUsersHaveItGivesItsPaths) {
  const tests::Sandbox box;
  box.write("town.gr",
            "\xEF\xBB\xBF"
            "c a town\r\n\r\np sp 5 7\r\na 1 2 9\r\n a\t1  2\t4 \r\nc a loop\r\na 2 2 1\r\na 2 3 0\r\n"
            "a 3 2 0\r\na 3 4 4294967295 # a ferry\r\na 5 1 2");
  box.write("town.co", "c places\np aux sp co 5\nv 5 -7 0\nv 1 0 0\nv 2 4 0\nv 3 4 0\nv 4 9.5 1\n");
  const auto built = box.json(
      quickly("gzip town.gr; mpirun -np 3 splz build town.gr.gz --coordinates town.co --out town --json"));
  EXPECT_EQ(built["index_bytes"], box.read("town").size());
  EXPECT_DOUBLE_EQ(built["compression_ratio"], 25.0 / built["index_bytes"].get<double>());
  const auto answer = box.json("splz query town --source 1 --target 4 --out tree.csv --json");
  EXPECT_EQ(answer["reached"], 4);
  EXPECT_EQ(answer["distance_sum"], 4294967307);
  EXPECT_EQ(answer["distance_max"], 4294967299);
  EXPECT_EQ(answer["distance"], 4294967299);
  EXPECT_EQ(answer["path"].dump(), "[1,2,3,4]");
  EXPECT_EQ(box.read("tree.csv"), "vertex,distance,parent\n1,0,\n2,4,1\n3,4,2\n4,4294967299,3\n");
  EXPECT_TRUE(
      box.json(quickly("mpirun -np 2 splz query town --source 1 --target 5 --json"))["distance"].is_null());
  EXPECT_THAT(box.output("splz query town --source 5 --target 2"), HasSubstr("path          5 1 2\n"));
}

TEST(Splz, TheIndexIsTheSameOnAnyRanksAndThreads) {
  const tests::Sandbox box;
  box.output(quickly(R"(made='splz build --vertices 1500 --seed 4 --region-factor 2'
$made --out a --threads 1 && $made --out b --threads 3 && mpirun -np 3 $made --out c --threads 2 && cmp a b && cmp a c)"));
  EXPECT_EQ(box.json(quickly("mpirun -np 2 splz check c --all --json"))["sources"], 1500);
  const auto timed = box.json("splz bench c --queries 100 --json");
  EXPECT_GT(timed["compression_ratio"], 5);
  EXPECT_GT(timed["tree_seconds"], 0);
}

TEST(Splz, ALongerDictionaryDistanceAndMoreRegionsCostRoom) {
  const Roads roads = make_roads(1000, 1);
  const auto bytes = [&](Vertex regions, uint32_t dictionary_distance) {
    const tests::Sandbox box;
    return MappedIndex(write_index(box, roads, regions_by_distance(roads, regions, 1), dictionary_distance))
        .file_bytes();
  };
  EXPECT_LT(bytes(10, 1), bytes(10, 8));
  EXPECT_LT(bytes(10, 1), bytes(200, 1));
}

TEST(Splz, CheckFindsWrongDistances) {
  const tests::Sandbox box;
  write_index(box, {3, {{0, 1, 1}, {1, 2, 1}, {0, 2, 5}}}, {{0}, {1}, {2}}, 1);
  std::string bytes = box.read("index");
  bytes[sizeof(Header) + 2] ^= 1;  // the root's tree now takes the long arc
  reseal(bytes);
  box.write("index", bytes);
  const tests::Outcome outcome = box.run(quickly("splz check index"));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("from vertex 1 to 3 the index gives 5, and Dijkstra's algorithm 2"));
}

TEST(Splz, BadInputIsNamedOnceAndHarmsNoFile) {
  const tests::Sandbox box;
  box.write("g", "p sp 2 1\na 1 2 3\n");
  box.output(quickly("splz build g --out index"));
  const std::string index = box.read("index");
  const std::string build = "' | splz build - --out index";
  const std::string place = "' | splz build g --coordinates - --out index";
  const std::map<std::string, std::string> faults{
      {"printf 'c nothing" + build, "standard input holds no graph"},
      {"printf 'c old\\rp sp 1 0\\n" + build, ":1: some lines end with CR and some with LF"},
      {"printf 'a 1 2 3" + build, ":1: expected 'p sp VERTICES ARCS', and found 'a 1 2 3'"},
      {"printf 'p sp 2 1\\na 0 2 3" + build, ":2: a vertex cannot be '0'"},
      {"printf 'p sp 2 1\\na 1 2 -3' | mpirun -np 2 splz build - --out index", ":2: a weight cannot be '-3'"},
      {"printf 'p sp 2 2\\na 1 2 3" + build, ":2: the file ends after 1 of its 2 arcs"},
      {"printf 'p sp 2 0\\na 1 2 3" + build, ":2: there are more arcs than the 0"},
      {"printf 'p aux sp co 3" + place, "of 3 vertices, and the graph has 2"},
      {"printf 'p aux sp co 2\\nv 1 0 0" + place, "ends without vertex 2"},
      {"splz build --vertices 1e8 --regions 1e8 --out index", "and its disk has"},
      {"splz build g --out g", "g is an input"},
      {"splz", "a command is missing"},
      {"splz query index --source 3", "index has no vertex 3"},
      {"splz query g --source 1", "g is not an index"},
      {"splz query absent --source 1", "cannot read absent"},
      {"head -c 60 index > cut; splz query cut --source 1", "cut is damaged: it is cut short"},
      {"cp index new; printf '\\2' | dd of=new bs=1 seek=8 conv=notrunc; splz query new --source 1",
       "index format 2"},
  };
  for (const auto& [line, message] : faults) {
    const tests::Outcome outcome = box.run(quickly(line));
    EXPECT_EQ(outcome.status, 2) << line;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_EQ(outcome.err.find(message), outcome.err.rfind(message));
  }
  EXPECT_EQ(box.read("index"), index);
  EXPECT_EQ(box.output("ls"), "cut\ng\nindex\nnew\n");
}

TEST(Splz, EveryHelpShowsAnExample) {
  for (const std::string command : {"", "build", "query", "check", "bench"}) {
    EXPECT_THAT(tests::Sandbox().output(quickly(fmt::format("splz {} --help", command))),
                HasSubstr("Examples:\n  "));
  }
}

}  // namespace
}  // namespace perfcast::workloads::splz
