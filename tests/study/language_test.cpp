// What a study file may say: expressions, placeholders, parameters, and the errors in them.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "study/file/study.h"
#include "study/recipe/measure.h"
#include "study/recipe/placeholders.h"
#include "tests/support/sandbox.h"

namespace perfcast::study {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Expression::Value value_of(const std::string& name) {
  return name == "layout" ? Expression::Value("rows") : name == "version" ? Expression::Value("1.1") : 6.0;
}

TEST(Expression, ReadsAsInPython) {
  const std::vector<std::pair<const char*, double>> cases = {{"1 + 2 * 3", 7},
                                                             {"(1 + 2) * 3", 9},
                                                             {"7 / 2", 3.5},
                                                             {"-7 // 2", -4},
                                                             {"-7 % 3", 2},
                                                             {"7 % -3", -2},
                                                             {"2 ** 3 ** 2", 512},
                                                             {"-2 ** 2", -4},
                                                             {"2 ** -1", 0.5},
                                                             {"10 - 3 - 2", 5},
                                                             {"--n", 6},
                                                             {"1e3 + .5", 1000.5},
                                                             {"1 < n <= 6", 1},
                                                             {"1 < n < 6", 0},
                                                             {"3 > 2 > 2", 0},
                                                             {"not n == 5", 1},
                                                             {"not not n", 1},
                                                             {"0 or n", 6},
                                                             {"1 or 0 and 0", 1},
                                                             {"n != 6 and 1 / 0", 0},
                                                             {"layout == 'rows'", 1},
                                                             {"layout != \"rows\"", 0},
                                                             {"layout == 1", 0},
                                                             {"n == '06'", 1},
                                                             {"version == '1.10'", 0},
                                                             {"version > 1", 1},
                                                             {"layout in ('a', 'rows')", 1},
                                                             {"n not in [2, 6,]", 0},
                                                             {"max(n, 9, 2) + abs(-1) - min(1, 2)", 9},
                                                             {"notch + order + android + index", 24},
                                                             {"True and not false", 1},
                                                             {" n\n* 2 ", 12}};
  for (const auto& [text, value] : cases) EXPECT_EQ(Expression(text).number(value_of), value) << text;
  EXPECT_FALSE(Expression("n % 0 != 1").holds(value_of));
}

TEST(Expression, WhatPythonRefusesIsRefused) {
  for (const char* text : {"", "n = 3", "n && 1", "n <", "(n", "n 2", "'open", "sqrt(n)", "n ^ 2", "1e999",
                           "layout + 1", "layout < 2", "(1, 2)"})
    EXPECT_THROW(Expression(text).number(value_of), base::BadInput) << text;
  EXPECT_THROW(Expression(std::string(1000, '(') + "1" + std::string(1000, ')')), base::BadInput);
  EXPECT_THROW(Expression(std::string(50, '(') + "1"), base::BadInput);
}

// The oracle counts in whole steps.
TEST(Expression, DecimalStepsHoldAsWritten) {
  Random random(1);
  for (int round = 0; round < 400; ++round) {
    const int places = std::array{1, 2, 3, 9}[round % 4];
    const auto decimal = [&](int steps) { return fmt::format("{}e-{}", steps, places); };
    const Parameter parameter("p",
                              Range{std::stod(decimal(-30)), std::stod(decimal(30)), std::stod(decimal(1))});
    const int a = static_cast<int>(random() % 61) - 30;
    const int b = (static_cast<int>(random() % 9) + 1) * (random() % 2 == 0 ? 1 : -1);
    const auto lookup = [&](const std::string& name) {
      return parameter.value_number((name == "a" ? a : b) + 30);
    };
    const int rest = (a % b + b) % b;
    const std::vector<std::pair<std::string, std::string>> equals = {
        {"a + b", decimal(a + b)},
        {"a - b", decimal(a - b)},
        {"3 * a - b / 2", decimal(30 * a - 5 * b) + " / 10"},
        {"a * b", fmt::format("{}e-{}", a * b, 2 * places)},
        {"a ** 2", fmt::format("{}e-{}", a * a, 2 * places)},
        {"a / b", fmt::format("{} / {}", a, b)},
        {"a / 3 + a / 3 + a / 3", "a"},
        {"a % b", decimal(rest)},
        {"a // b", fmt::to_string((a - rest) / b)},
        {"abs(a - b) + min(a, b)", decimal(std::max(a, b))}};
    for (const auto& [left, right] : equals) {
      const std::string text = fmt::format(
          "{1} <= {0} <= {1} and {0} == {1} and {0} in [99, {1}] and {0} < {1} + 1e-24 and not ({0} != {1} "
          "or {0} < {1} or {0} > {1})",
          left, right);
      EXPECT_TRUE(Expression(text).holds(lookup)) << text << " at " << a << ", " << b;
    }
  }
}

TEST(Expression, NumbersBeyondExactArithmeticAreStillNumbers) {
  for (const char* text : {"1e300 * 1e-300 > 0.99", "2 ** 200 > 2 ** 199", "1e-50 + 1 >= 1", "9 ** 0.5 == 3",
                           "1e37 * 1e37 > 1e73", "-1e-60 // 1 == -1", "2 ** 64 + 1 > 2 ** 64"})
    EXPECT_TRUE(Expression(text).holds(value_of)) << text;
}

TEST(Placeholder, AnyValueArrivesAsOneWordInAnyQuotes) {
  const tests::Sandbox box;
  Random random(1);
  const std::string letters = "ab 1'\"\\$`;&|*?~#(){}\n\t=<>!-";
  std::string script = "v=V\n";
  std::string expected;
  for (int round = 0; round < 60; ++round) {
    std::string value;
    for (size_t length = random() % 7; length > 0; --length) value += letters[random() % letters.size()];
    script += fill_line(R"sh(printf '[%s]' {x} "a{x}" 'b{x}' "$(printf %s {x}.)" "$v{x}" \'{x} # it's {x}
printf '<%s>' {x}
)sh",
                        {{"x", value}});
    expected += fmt::format("[{0}][a{0}][b{0}][{0}.][V{0}]['{0}]<{0}>", value);
  }
  box.write("script", script);
  EXPECT_EQ(box.output("sh script"), expected);
}

TEST(Placeholder, OtherBracesStay) {
  EXPECT_EQ(fill_line(R"(${x} \{x} {y} {} awk '{print $1 * {x}}')", {{"x", "2"}}),
            R"(${x} \{x} {y} {} awk '{print $1 * 2}')");
  for (const char* line : {"echo `echo {x}`", "cat <<E\n{x}\nE", "echo $(( {x} ))", "echo ${a:-{x}}"})
    EXPECT_THROW(fill_line(line, {{"x", "$(id)"}}), base::BadInput) << line;
}

TEST(Parameter, EveryDrawnValueIsHeldAndSurvivesItsSpelling) {
  Random random(1);
  for (const Range& range : {Range{-0.3, 0.9, 0.1}, Range{8, 250, 8}, Range{1, 1e12, 1, true},
                             Range{1e-9, 1e-3, 0, true}, Range{-1, 1}, Range{1000, 1000.001}, Range{5, 5}}) {
    const Parameter parameter("p", range);
    for (int i = 0; i < 200; ++i) {
      const double value = parameter.value_at(i < 2 ? i : std::uniform_real_distribution<>()(random));
      EXPECT_TRUE(parameter.holds(value)) << value;
      EXPECT_EQ(parameter.read(parameter.spell(value)), value);
      EXPECT_LE(parameter.spell(value).size(), 13) << parameter.spell(value);
    }
  }
  EXPECT_EQ(Parameter("p", Range{-0.3, 0.9, 0.1}).count(), 13);
  EXPECT_EQ(Parameter("p", Range{-0.3, 0.9, 0.1}).value_number(3), 0);
  EXPECT_EQ(Parameter("p", Range{1e-9, 1e-3, 0, true}).value_at(0.5), 1e-6);
}

TEST(Amount, SizesHaveUnits) {
  EXPECT_EQ(parse_amount("2GiB"), 0x1p31);
  EXPECT_EQ(parse_amount("1.5 g"), 1.5 * 0x1p30);
  EXPECT_EQ(parse_amount("500MB"), 5e8);
  EXPECT_EQ(parse_amount("1e3"), 1000);
  EXPECT_THROW(parse_amount("2 gallons"), base::BadInput);
}

class StudyFile : public testing::Test {
 protected:
  Study read(const std::string& text, const base::Params& fixed = {}) {
    box_.write("s.toml", text);
    return read_study(box_.folder() / "s.toml", fixed,
                      [&](const std::string& sentence) { warnings_ += sentence; });
  }

  std::vector<std::string> configurations(const std::string& text, const base::Params& fixed = {}) {
    const Space space = read(text, fixed).problem.space;
    std::vector<std::string> all;
    for (const Point& point : space.points()) {
      std::string& line = all.emplace_back();
      for (const auto& [name, value] : space.params_of(point)) line += (line.empty() ? "" : " ") + value;
    }
    return all;
  }

  tests::Sandbox box_;
  std::string warnings_;
};

TEST_F(StudyFile, ValuesKeepTheirSpelling) {
  EXPECT_THAT(configurations("\xEF\xBB\xBF[parameters]\r\n\"\xC3\xA9\" = [1.0, 1e-3, \"007\", 1_000]\r\n"),
              ElementsAre("1e-3", "1.0", "007", "1000"));
  EXPECT_THAT(configurations("constraints = 'a'\n[parameters]\na = [true, false]"), ElementsAre("true"));
  EXPECT_THAT(configurations("[parameters]\na = {min = 0.1, max = 0.35, step = 0.1}"),
              ElementsAre("0.1", "0.2", "0.3"));
}

TEST_F(StudyFile, CandidatesObeyConstraintsAndFixedValues) {
  box_.write("c.csv", "Allowed runs\n\nN;Layout;time\n1;rows;3\n2;rows;4\n2;blocks;5\n4;rows;6\n");
  const std::string text = "command = 'run {n} {layout}'\ncandidates = 'c.csv'\nconstraints = ['n < 4']";
  EXPECT_THAT(configurations(text), ElementsAre("rows 1", "rows 2", "blocks 2"));
  EXPECT_THAT(configurations(text, {{"n", "2.0"}}), ElementsAre("rows 2", "blocks 2"));
}

TEST_F(StudyFile, ARowOfUnitsAmongCandidatesIsPointedOut) {
  const std::string text = "command = 'run {n} {size}'\ncandidates = 'c.csv'";
  box_.write("c.csv", "n,size\n1,auto\n2,8\n");
  read(text);
  EXPECT_EQ(warnings_, "");
  box_.write("c.csv", "n,size\nthreads,KiB\n1,4\n2,8\n");
  read(text);
  EXPECT_THAT(warnings_, HasSubstr("c.csv:2: this row alone has no numbers"));
}

TEST_F(StudyFile, AFixedValueMayBeNewOrNameAPlaceholder) {
  EXPECT_THAT(configurations("command = 'run {a} {b} {input}'\n[parameters]\na = [1, 2]\nb = [3, 4]",
                             {{"a", "9"}, {"input", "f"}}),
              ElementsAre("9 3 f", "9 4 f"));
  EXPECT_THROW(read("[parameters]\na = [1, 2]", {{"z", "1"}}), base::BadInput);
}

TEST_F(StudyFile, ATightRuleListsALargeGrid) {
  EXPECT_EQ(read("constraints = ['a * b == 64']\n[parameters]\na = {min=1, max=100}\nb = {min=1, max=100}\nc "
                 "= {min=1, max=1000}")
                .problem.space.points()
                .size(),
            7000);
}

TEST_F(StudyFile, BracesOfOtherProgramsAreNoMistake) {
  EXPECT_THAT(configurations(R"(command = "xargs -I{x} run {x} {size} '{sizes}' | awk '{print}'"
[parameters]
size = [1]
[env]
LOG = "{rank}.log")"),
              ElementsAre("1"));
}

TEST_F(StudyFile, WhatHasNoEffectIsPointedOut) {
  read("command = 'run {a}'\nconstraints = [\"a != 'row'\"]\n[parameters]\na = ['rows', 'x']\nb = [1, 2]");
  EXPECT_THAT(warnings_, HasSubstr("did you mean rows?"));
  EXPECT_THAT(warnings_, HasSubstr("nothing uses {b}"));
}

TEST_F(StudyFile, AMistakeNamesItsLineAndTheFix) {
  const std::string tile = "\n[parameters]\ntile = [1, 2]\n";
  const std::vector<std::array<std::string, 3>> cases = {
      {"app = 'a'\ncomand = 'x'" + tile, ":2: comand", "did you mean command?"},
      {"\ncommand = 'run {tiel}'" + tile, ":2: {tiel}", "did you mean tile?"},
      {"command = 'run \"{Tile}\"'" + tile, ":1: {Tile}", "did you mean tile?"},
      {tile + "[env]\nA = '{tiles}'", ":5: {tiles}", "did you mean tile?"},
      {"command = 'run {size}'" + tile, ":1: {size}", "--param size=VALUE"},
      {"constraints = [\n'tile > 0',\n'tle < 2']" + tile, ":3: tle", "did you mean tile?"},
      {"constraints = ['tile = 2']" + tile, ":1:", "compare with =="},
      {"[parameters]\na = { min = 1, mx = 3 }", ":2: mx", "did you mean max?"},
      {"[parameters]\na = { min = 3, max = 1 }", ":2:", "swap"},
      {"[parameters]\na = { min = 0, max = 1, log = true }", ":2:", "raise its min"},
      {"[parameters]\na = []", ":2: a has no values", ""},
      {tile + "timeout = '1m'", ":4: timeout stands in", "move it above"},
      {"timeout = 'soon'" + tile, ":1:", ""},
      {"repeats = 0" + tile, ":1: repeats", ""},
      {tile + "[objective]\npattern = '(a'", ":5: the pattern", "brackets"},
      {tile + "[objective]\nmaximise = true", ":5: maximise", "did you mean maximize?"},
      {tile + "[limit]\nfeature = 'x'", ":4:", "max ="},
      {tile + "w = ['rows', 'cols']\n[default]\ntile = 1\nw = 'row'", ":7:", "did you mean rows?"},
      {"constraints = 'tile < 2'" + tile + "[default]\ntile = 2", ":4: the default breaks", ""},
      {"candidates = 'none.csv'", ":1:", "relative to the study file"},
      {"app = stencil", ":1:", "quotes"},
      {"", ":1: the study has no parameters", "[parameters]"}};
  for (const auto& [text, what, fix] : cases) {
    try {
      read(text);
      ADD_FAILURE() << text;
    } catch (const base::BadInput& fault) {
      EXPECT_THAT(fault.what(), HasSubstr("s.toml" + what));
      EXPECT_THAT(fault.fix(), HasSubstr(fix)) << text;
    }
  }
}

}  // namespace
}  // namespace perfcast::study
