// Conditional parameters, and the share that each branch of a space gets.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <set>

#include "study/file/study.h"
#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::study {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

constexpr const char* optimisers = R"(
[parameters]
nesterov = { values = [true, false], when = "momentum > 0" }
momentum = { values = [0, 0.9], when = "opt == 'sgd'" }
opt = ["sgd", "adam"]
)";

class Conditions : public testing::Test {
 protected:
  Study read(const std::string& text, const base::Params& fixed = {}) {
    box_.write("s.toml", text);
    return read_study(box_.folder() / "s.toml", fixed, [&](const std::string& line) { warnings_ += line; });
  }

  static std::string spelt(const Space& space, const Point& point) {
    std::string line;
    for (const auto& [name, value] : space.params_of(point)) line += (line.empty() ? "" : " ") + value;
    return line;
  }

  std::vector<std::string> listed(const std::string& text, const base::Params& fixed = {}) {
    const Space space = read(text, fixed).problem.space;
    std::vector<std::string> all;
    for (const Point& point : space.points()) {
      all.push_back(spelt(space, point));
      EXPECT_EQ(space.point_of(space.params_of(point)), point);
    }
    return all;
  }

  // Of single draws.
  double share_of(const std::string& text, const std::string& test) {
    const Space space = read(text).problem.space;
    Random random(1);
    constexpr int draws = 300;
    double hits = 0;
    for (int i = 0; i < draws; ++i) {
      const Point point = space.sample(1, random).at(0);
      EXPECT_TRUE(space.allows(point)) << spelt(space, point);
      hits += Expression(test).holds(lookup_in(space.parameters(), point)) ? 1 : 0;
    }
    return hits / draws;
  }

  tests::Sandbox box_;
  std::string warnings_;
};

TEST_F(Conditions, NestInAnyOrderAndGiveEachConfigurationOnce) {
  EXPECT_THAT(listed(optimisers), UnorderedElementsAre("adam", "0 sgd", "0.9 true sgd", "0.9 false sgd"));
  EXPECT_THAT(listed(optimisers, {{"momentum", "0.5"}}),
              UnorderedElementsAre("adam", "0.5 true sgd", "0.5 false sgd"));
  EXPECT_EQ(warnings_, "");
  EXPECT_THAT(listed(optimisers, {{"momentum", "0.5"}, {"opt", "adam"}}), ElementsAre("adam"));
  EXPECT_THAT(warnings_, HasSubstr("s.toml:4: --param momentum has no effect"));
  EXPECT_THAT(listed("[parameters]\na = [1, 2]\nb = { min = 0.0, max = 1.0, when = 'a > 2' }"),
              ElementsAre("1", "2"));
  EXPECT_THAT(warnings_, HasSubstr("s.toml:3: the `when` of b holds in no"));
}

TEST_F(Conditions, AConstraintSaysNothingOfAnAbsentParameter) {
  const auto under = [&](const char* rule) {
    return listed(fmt::format("constraints = \"{}\"{}", rule, optimisers));
  };
  EXPECT_THAT(under("momentum * 2 > 1 and not nesterov"), UnorderedElementsAre("adam", "0.9 false sgd"));
  EXPECT_THAT(under("momentum < 0.5 and opt == 'sgd'"), ElementsAre("0 sgd"));
  EXPECT_THAT(listed("constraints = 'r * t <= 2'\n[parameters]\nr = [1, 2, 4]\n"
                     "t = { values = [2, 4], when = 'r == 1', otherwise = 1 }"),
              ElementsAre("1 2", "2"));
}

TEST_F(Conditions, TheDefaultNeedsOnlyItsOwnBranch) {
  const auto usual = [&](const char* entries, const base::Params& fixed = {}) {
    const Problem problem = read(fmt::format("{}[default]\n{}", optimisers, entries), fixed).problem;
    return problem.baseline ? spelt(problem.space, *problem.baseline) : "none";
  };
  EXPECT_EQ(usual("opt = 'adam'"), "adam");
  EXPECT_EQ(usual("opt = 'adam'\nmomentum = 0.5\nnesterov = true"), "adam");
  EXPECT_EQ(usual("opt = 'adam'\nmomentum = 0.5\nnesterov = true", {{"opt", "sgd"}}), "0.5 true sgd");
  EXPECT_EQ(usual("opt = 'adam'", {{"opt", "sgd"}}), "none");
  EXPECT_THROW(usual("opt = 'sgd'"), base::BadInput);
}

TEST_F(Conditions, AMistakeNamesItsLine) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"a = { values = [1], when = 'c' }\nb = { values = [1], when = 'a' }\nc = { values = [1], when = 'b' }",
       ":4: the conditions form a cycle: c depends on b depends on a depends on c"},
      {"a = { values = [1], when = 'a > 0' }", ":2: the conditions form a cycle"},
      {"opt = [1]\na = { values = [1], when = 'otp == 1' }", ":3: otp is no parameter"},
      {"w = ['x']\na = { values = [1], when = 'w > 1' }", ":3: 'x' is a word"},
      {"a = { values = [1], max = 3 }", ":2: a has both values and a max"},
      {"a = { values = [1], otherwise = 3 }", ":2: a has an otherwise, but no when"},
      {"a = { when = 'true' }", ":2: a needs a min and a max"}};
  for (const auto& entry : cases)
    EXPECT_THAT([&] { read("[parameters]\n" + entry.first); },
                testing::ThrowsMessage<base::BadInput>(HasSubstr(entry.second)));
}

TEST_F(Conditions, CoresNeedANumberForAnAbsentParameter) {
  const std::string start = "cores = 'r * t'\n[parameters]\nr = [1, 3]\nt = { values = [8], when = 'r == 1'";
  EXPECT_THAT([&] { read(start + " }"); }, testing::ThrowsMessage<base::BadInput>(
                                               HasSubstr(":1: 'r * t' has no value where t is absent")));
  const Problem problem = read(start + ", otherwise = 1 }").problem;
  EXPECT_EQ(problem.cores(problem.space.points().at(0)), 8);
  EXPECT_EQ(problem.cores(problem.space.points().at(1)), 3);
}

TEST_F(Conditions, AnOptionGoesWithItsAbsentValue) {
  Recipe recipe = read(R"([parameters]
a = [1, 2]
m = { values = [5], when = "a == 2" }
f = { values = ["--fast"], when = "a == 2" }
z = { values = [5], when = "a == 2", otherwise = "no z" })")
                      .recipe;
  const std::vector<std::pair<std::string, std::string>> lines = {
      {"run --m={m} --a {a}", "run --a 1"},
      {"run --m {m} -j{m} -DM={m} -m \"{m}\" --m='{m}' --size {m}MiB; x", "run; x"},
      {"run --m \\\n  {m} x", "run x"},
      {"sh -c 'run --m {m}' \"-O3 -DM={m}\" --opts=\"-DM={m} -g\"", "sh -c 'run' \"-O3\" --opts=\" -g\""},
      {"run {m} \"{m}\" m={m} --log={a}-{m} -o out{m} --x=1 {m}.", "run  \"\" m= --log=1- -o out --x=1 ."},
      {"[ -z \"{m}\" ] && echo $(get --m {m})", "[ -z \"\" ] && echo $(get)"},
      {"run -v {f} --z {z}", "run -v  --z 'no z'"}};
  for (const auto& [line, filled] : lines) {
    recipe.command = line;
    EXPECT_EQ(steps_of(recipe, {{"a", "1"}}, "d").command, filled);
  }
  recipe.environment = {{"M", "{m}"},        {"ARGS", "-var m {m}"},
                        {"FLAG", "-DM={m}"}, {"CFLAGS", "-O3 -DM={m}"},
                        {"TAG", "{a}-{m}"},  {"Z", "{z}"}};
  EXPECT_EQ(steps_of(recipe, {{"a", "1"}}, "d").environment,
            (Variables{{"CFLAGS", "-O3"}, {"TAG", "1-"}, {"Z", "no z"}}));
}

TEST_F(Conditions, EachBranchHasItsShareOfTheDraws) {
  for (const char* step : {"", ", step = 0.01"}) {
    const std::string start =
        fmt::format("[parameters]\nopt = ['sgd', 'adam']\nm = {{ min = 0.0, max = 0.99{}", step);
    EXPECT_NEAR(share_of(start + ", when = \"opt == 'sgd'\" }", "opt == 'adam'"), 0.5, 0.1) << step;
    for (const char* rule :
         {"opt == 'sgd' or m == 0", "not (opt == 'adam' and m != 0.25)", "(opt == 'sgd') == (m > 0)"})
      EXPECT_NEAR(share_of(fmt::format("constraints = \"{}\"\n{} }}", rule, start), "opt == 'adam'"), 0.5,
                  0.1)
          << rule << step;
  }
  const std::string reals =
      "\n[parameters]\ns = [0, 1]\na = { min = 0.0, max = 1.0 }\nb = { min = 0.0, max = 1.0 }";
  EXPECT_NEAR(share_of("constraints = 's or (a in [0.3, 0.7] and a + b == 1)'" + reals, "s == 0"), 0.5, 0.1);
  EXPECT_NEAR(share_of("constraints = 'a == 0 or b == 0'" + reals, "a == 0"), 0.5, 0.1);
}

TEST_F(Conditions, ANeighbourMayLieInAnotherBranch) {
  const Space space = read(
                          "constraints = \"opt == 'sgd' or m == 0\"\n[parameters]\nopt = ['sgd', 'adam']\n"
                          "m = { min = 0.0, max = 0.99 }")
                          .problem.space;
  Random random(1);
  EXPECT_THAT(space.neighbours({0, 0.5}, random), testing::Contains(Point{1, 0}));
}

TEST_F(Conditions, EveryStrategyTriesEveryBranch) {
  const std::string start = "command = 'run {opt} {m} {plan} {warm} {lr}'\n";
  box_.write("when.toml", start + R"([parameters]
opt = ["sgd", "adam"]
plan = ["cosine", "flat"]
m = { min = 0.0, max = 0.99, step = 0.01, when = "opt == 'sgd'" }
warm = { min = 1, max = 30, when = "plan == 'cosine'" }
lr = { min = 1, max = 8 })");
  box_.write("rules.toml",
             start + R"(constraints = ["opt == 'sgd' or m == 0", "plan == 'cosine' or warm == 0"]
[parameters]
opt = ["sgd", "adam"]
plan = ["cosine", "flat"]
m = { min = 0.0, max = 0.99 }
warm = { min = 0.0, max = 0.2 }
lr = { min = 1, max = 8 })");
  for (const char* search : {"sweep", "tune", "learn"}) {
    for (const char* file : {"when", "rules"}) {
      const tests::Json result =
          box_.json(fmt::format("perfcast {} {}.toml --dry-run --runs 20 --json", search, file));
      std::multiset<std::string> words;
      std::set<std::string> commands;
      for (const tests::Json& trial : result["trials"]) {
        commands.insert(trial["commands"].dump());
        for (const char* name : {"opt", "plan"}) words.insert(trial["params"][name].get<std::string>());
      }
      EXPECT_EQ(commands.size(), 20) << search << file;
      for (const char* word : {"sgd", "adam", "cosine", "flat"})
        EXPECT_GE(words.count(word), search == std::string("sweep") ? 9 : 3) << search << file << word;
    }
  }
}

TEST_F(Conditions, TrialsRunResumeAndTrainWithoutTheirAbsentParameters) {
  box_.write("s.toml", R"(command = "echo {opt} --momentum {momentum} --decay={decay} ${M-unset} >> log"
[parameters]
opt = ["sgd", "adam"]
momentum = { min = 0.1, max = 0.7, step = 0.1, when = "opt == 'sgd'" }
decay = { values = [3], when = "momentum + 0.2 == 0.3", otherwise = 0 }
[env]
M = "{momentum}")");
  box_.output("perfcast sweep s.toml --runs 4");
  EXPECT_THAT(box_.output("perfcast sweep s.toml"), testing::ContainsRegex("adam +- +-"));
  EXPECT_EQ(box_.output("wc -l < log; sort log | sed -n 1,3p"),
            "8\nadam --decay=0 unset\nsgd --momentum 0.1 --decay=3 0.1\nsgd --momentum 0.2 --decay=0 0.2\n");
  box_.output("perfcast train s");
  EXPECT_GT(box_.json("perfcast predict s --param opt=adam --json")["seconds"], 0);
  EXPECT_EQ(box_.json("perfcast advise s --study s.toml --json")["considered"], 8);
}

TEST_F(Conditions, AModelGivesNoLimitWhereAParameterThatAppliesIsForgotten) {
  for (const std::string joint : {"&&", "||"}) {
    const tests::Sandbox box;
    box.write("runs.awk", R"(BEGIN { print "opt,layers,m,beta,time"; split("sgd adam lion", opts)
for (o in opts) for (layers = 1; layers <= 4; ++layers) for (m = 1; m <= 3; ++m) {
  has = opts[o] == "sgd" )" + joint +
                              R"( layers > 2
  print opts[o] "," layers "," (has ? m "," m % 2 : ",") "," layers * (has ? 100 * m : 10 + m / 10) } })");
    box.output("awk -f runs.awk | perfcast import net -; perfcast train net");
    const auto has_limit = [&](const std::string& opt, double layers, const std::string& more = "") {
      const std::string line =
          "perfcast predict net --json --param opt=" + opt + " --param layers=" + std::to_string(layers);
      return !tests::Json::parse(box.run(line + more).out)["request_seconds"].is_null();
    };
    EXPECT_TRUE(has_limit("sgd", 4, " --param m=2 --param beta=0")) << joint;
    EXPECT_FALSE(has_limit("sgd", 4)) << joint;
    EXPECT_FALSE(has_limit("sgd", 4.1)) << joint;
    EXPECT_TRUE(has_limit("adam", 0.9)) << joint;
    EXPECT_TRUE(has_limit("adam", 1)) << joint;
    EXPECT_EQ(has_limit("adam", 4), joint == "&&");
    EXPECT_EQ(has_limit("sgd", 1), joint == "&&");
  }
}

}  // namespace
}  // namespace perfcast::study
