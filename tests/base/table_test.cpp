#include "base/table/table.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/error.h"
#include "tests/support/sandbox.h"

namespace perfcast::base {
namespace {

using testing::HasSubstr;
using Grid = std::vector<std::vector<std::string>>;

Grid grid_of(const Table& table) {
  Grid grid{table.columns};
  for (const Row& row : table.rows) grid.push_back(row.cells);
  return grid;
}

class Tables : public testing::Test {
 protected:
  Table read(const std::string& text) const {
    box_.write("t.csv", text);
    return read_table(box_.folder() / "t.csv");
  }
  Grid grid(const std::string& text) const { return grid_of(read(text)); }
  // The message and the fix for what the shell line prints.
  std::string refusal_of_output(const std::string& line) const {
    box_.run("(" + line + ") > t.csv");
    try {
      read_table(box_.folder() / "t.csv");
    } catch (const BadInput& error) {
      EXPECT_NE(error.fix(), "");
      return error.what() + ("\n" + error.fix());
    }
    return "accepted";
  }
  std::string refusal(const std::string& text) const {
    box_.write("text", text);
    return refusal_of_output("cat text");
  }

  tests::Sandbox box_;
};

TEST_F(Tables, EveryWayOfSavingGivesTheSameTable) {
  const Grid expected{
      {"n", "layout", "time"}, {"1024", "rows", "1.5"}, {"007", "two words", ""}, {"8", "x", "1234.25"}};
  for (const char* text : {
           "n,layout,time\n1024,rows,1.5\n007,two words,\n8,x,1234.25",
           "n\tlayout\ttime\r\n1024\trows\t1.5\r\n007\ttwo words\t\r\n8\tx\t1234.25\r\n",
           "n,layout,time\r1024,rows,1.5\r007,two words,\r8,x,1234.25\r",
           "\uFEFFsep=;\nn;layout;time\n1.024;rows;1,5\n007;two words;\n8;x;1.234,25\n",
           "n;layout;time\n1\u202F024;rows;1,5\n007;two words;\n8;x;1 234,25\n",
           "n;layout;time\n1'024;rows;1.5\n007;two words;\n8;x;1'234.25\n",
           "n,layout,time\n\"1,024\",rows,1.5\n007,two words,\n8,x,\"1,234.25\"\n",
           "n,layout,time\n1024,rows,\"1,5\"\n007,two words,\n8,x,\"1234,25\"\n",
           "| n | layout | time |\n|---|:---|---:|\n| 1024 | rows | 1.5 |\n| 007 | two words | |\n| 8 | x | "
           "1234.25 |\n",
           "Runs, by size, layout, and so on\nYear,2024\nn,layout,time\n1024,rows,1.5\n007,two "
           "words,\n8,x,1234.25\n",
           ",Runs,,,\n,,,,\n,n,layout,time,\n,1024,rows,1.5,\n,,,,\n,007,two words,,\n,8,x,1234.25,\n\n  \n",
           "# a; b; c\nn,layout,time\n1024,rows,1.5\n# again, slower, later\n007,two words,\n8,x,1234.25\n",
           "# made by a script\n# n,layout,time\n1024,rows,1.5\n007,two words,\n8,x,1234.25\n",
           " n , \"layout\",time\u00A0\n\"1024\", \" rows \" ,1.5\n'007,\"two "
           "words\",\"\"\n8,\tx,1234.25,,\n",
       }) {
    EXPECT_EQ(grid(text), expected) << text;
  }
}

TEST_F(Tables, RowsKnowTheirLinesPastTitlesAndLineBreaksInCells) {
  const Table table = read("Title\r\n\r\nnote,time\r\n\"a \"\"b\"\"\nc\",1\r\n\r\n5\" disk,2\r\n");
  EXPECT_EQ(grid_of(table), (Grid{{"note", "time"}, {"a \"b\"\nc", "1"}, {"5\" disk", "2"}}));
  EXPECT_EQ(table.header_line, 3);
  EXPECT_EQ(table.rows[0].line, 4);
  EXPECT_EQ(table.rows[1].line, 7);
}

TEST_F(Tables, NarrowAndShortTablesAreRead) {
  const Grid times{{"time"}, {"1.5"}, {"2"}};
  EXPECT_EQ(grid("time\n1.5\n2\n"), times);
  EXPECT_EQ(grid("time\n1,5\n2\n"), times);
  EXPECT_EQ(grid("# from a script\ntime\n1,5\n2\n"), times);
  EXPECT_EQ(grid("Title\n\ntime\n1.5\n2\n"), times);
  EXPECT_EQ(grid("n,time\n1,5\n"), (Grid{{"n", "time"}, {"1", "5"}}));
  EXPECT_EQ(grid("# n,time\n1,5\n"), (Grid{{"n", "time"}, {"1", "5"}}));
  EXPECT_EQ(grid("n,time\n"), (Grid{{"n", "time"}}));
  EXPECT_EQ(grid("layout\nrows\n\nblocks\n"), (Grid{{"layout"}, {"rows"}, {"blocks"}}));
  EXPECT_EQ(grid("n;time, s\n1;2,5\n"), (Grid{{"n", "time, s"}, {"1", "2.5"}}));
}

TEST_F(Tables, ListsAndVersionsStayWords) {
  EXPECT_EQ(grid("grid;gcc;time\n4,4;12.2.0;1.250\n4,4,2;9.1;2.500\n"),
            (Grid{{"grid", "gcc", "time"}, {"4,4", "12.2.0", "1.250"}, {"4,4,2", "9.1", "2.500"}}));
}

TEST_F(Tables, ANumberThatReadsBothWaysFollowsItsColumn) {
  EXPECT_EQ(grid("a;b\n1,234;1,234\n0,5;1,000,000\n"),
            (Grid{{"a", "b"}, {"1.234", "1234"}, {"0.5", "1000000"}}));
  EXPECT_EQ(grid("a;b\n\u22121,5E-3;1,234\n"), (Grid{{"a", "b"}, {"-1.5E-3", "1.234"}}));
}

TEST_F(Tables, WhatIsAmbiguousIsNotGuessed) {
  EXPECT_THAT(refusal("n;time\n1;2\n2;1,234\n"),
              HasSubstr("t.csv:3: '1,234' in column 'time' may mean 1.234 or 1234\nwrite 1.2340 or 1234"));
  EXPECT_THAT(refusal("grid,time\n\"4,4\",1.234\n"), HasSubstr("t.csv:2: '1.234' in column 'time' may mean"));
  EXPECT_THAT(refusal("n,time\n1,2\n#4,2.5\n"), HasSubstr("t.csv:3: '#4' may be a value or start a comment"));
}

TEST_F(Tables, AFaultNamesItsLineAndValue) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"a,b,time\n1,2\n1,2,3\n1,2,3\n",
       ":2: the row ends with '2' in column 2, but the header on line 1 ends in column 3"},
      {"a,b,time\n1,2,3\n1,2,3\n7", ":4: the row ends with '7' in column 1"},
      {"a,b,time\n1,2,3\n7", ":3: the row ends with '7' in column 1"},
      {"n,time\n1,2,5\n2,3,5\n", ":2: the row ends with '5' in column 3"},
      {"n,time\n1\n2\n", ":2: the row ends with '1' in column 1"},
      {"n,time,n\n1,2,3\n", ":1: two columns are named 'n'"},
      {",n,time\na,1,2\n", ":1: column 1 has no name, but holds 'a' on line 2"},
      {"n,,time\n1,0,2\n", ":1: column 2 has no name, but holds '0' on line 2"},
      {",n,time\n1,1,2\n2,1,2\n4,1,2\n", ":1: column 1 has no name, but holds '1' on line 2"},
      {"1,2,3\n4,5,6\n", ":1: no header: '1' is a number"},
      {"1,2\n4,5\n", ":1: no header: '1' is a number"},
      {"n,time\n1,2\n\"3,4\n5,6\n", ":3: a quote opens here and never closes"},
      {"\n \n", ":1: there is no table here"},
      {"", ":1: there is no table here"},
      {"n,time\ncaf\xE9,1\n", ":2: this is not UTF-8 text (byte 0xE9)"},
      {std::string("\xFF\xFEn\0,\0", 6),
       ":1: this is not UTF-8 text (byte 0xFF)\nsave the table as \"CSV UTF-8\""},
      {std::string("PK\3\4\x14\0\6\0", 8), ":1: this is not UTF-8 text (byte 0x00)"},
  };
  for (const auto& [text, message] : faults) EXPECT_THAT(refusal(text), HasSubstr("t.csv" + message)) << text;
}

TEST_F(Tables, InputPastALimitIsRefused) {
  EXPECT_THAT(refusal_of_output("head -c 70M /dev/zero | gzip -1"),
              HasSubstr("t.csv holds more than 64 MiB"));
  EXPECT_THAT(refusal_of_output("echo n; yes 1 | head -n 1000001"),
              HasSubstr("t.csv:1000002: more than 1000000 rows"));
  EXPECT_THAT(refusal_of_output("seq -s, -f c%g 50001"), HasSubstr("t.csv:1: more than 50000 columns"));
  EXPECT_THAT(refusal("a,b\n1," + std::string(70000, 'x')), HasSubstr("xxx...' is longer than 64 KiB"));
}

TEST(Table, AnExactColumnNameWinsOverAnotherCase) {
  const Table table{.columns = {"N", "n", "Time"}};
  EXPECT_EQ(table.find_column("n"), 1);
  EXPECT_EQ(table.find_column("time"), 2);
  EXPECT_EQ(table.find_column("tim"), std::nullopt);
}

TEST(Table, WrittenTextIsNoFormulaAndNumbersStayNumbers) {
  const Table table{.columns = {"=a", "b", "c"},
                    .rows = {{0, {"-1.5", "-O2", "@SUM(A1)"}}, {0, {"+1+1", "a,\"b\"", ""}}}};
  EXPECT_EQ(format_csv(table), "'=a,b,c\n-1.5,'-O2,'@SUM(A1)\n'+1+1,\"a,\"\"b\"\"\",\n");
}

TEST_F(Tables, WhatIsWrittenReadsBackUnchanged) {
  const std::vector<std::string> pieces{"a",   "b", "1",  "0", "234",  ",",  ".",      ";",      "|",
                                        "\t",  " ", "\"", "'", "\n",   "\r", "#",      "=",      "-",
                                        "---", ":", "+",  "e", "sep=", "é",  "\u00A0", "\uFEFF", "\u2212"};
  const auto draw_cell = [&] {
    std::string cell;
    for (int count = *rc::gen::element(0, 1, 1, 2, 3, 5); count > 0; --count)
      cell += *rc::gen::elementOf(pieces);
    return cell;
  };
  EXPECT_TRUE(rc::check([&] {
    Table table;
    for (int count = *rc::gen::element(1, 2, 3, 4); count > 0; --count) {
      std::string name = draw_cell();
      while (name.empty() || table.find_column(name)) name += "n";
      table.columns.push_back(name);
    }
    for (int count = *rc::gen::element(0, 1, 2, 5); count > 0; --count) {
      Row row;
      for (size_t column = 0; column < table.columns.size(); ++column) row.cells.push_back(draw_cell());
      if (row.cells != std::vector<std::string>(row.cells.size())) table.rows.push_back(row);
    }
    RC_LOG(format_csv(table));
    RC_ASSERT(grid(format_csv(table)) == grid_of(table));
  }));
}

}  // namespace
}  // namespace perfcast::base
