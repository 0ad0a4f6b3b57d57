#include "base/duration.h"

#include <gmock/gmock.h>

#include <cmath>

#include "base/error.h"
#include "base/number.h"
#include "slurm/times.h"

namespace perfcast::base {
namespace {

TEST(Number, TheWholeTextMustBeAFiniteDecimal) {
  EXPECT_EQ(parse_number("007"), 7);
  EXPECT_EQ(parse_number("+1.5"), 1.5);
  EXPECT_EQ(parse_number("-.5"), -0.5);
  EXPECT_EQ(parse_number("1E-9"), 1e-9);
  for (const char* text :
       {"", "+", "+-1", "++1", " 1", "1 ", "1,5", "0x10", "nan", "inf", "1e999", "1e", "4k"}) {
    EXPECT_EQ(parse_number(text), std::nullopt) << text;
  }
}

TEST(Duration, EveryTypedFormIsRead) {
  const std::vector<std::pair<std::string, double>> forms{{"90", 90},
                                                          {"90s", 90},
                                                          {"0.5s", 0.5},
                                                          {"200ms", 0.2},
                                                          {"10m", 600},
                                                          {"10min", 600},
                                                          {"1h30m", 5400},
                                                          {"2h 05m", 7500},
                                                          {"2d", 172800},
                                                          {"1:30:00", 5400},
                                                          {"0", 0},
                                                          {"1e3", 1000},
                                                          {"1.5h", 5400},
                                                          {"48:00:00", 172800},
                                                          {"1-12:00:00", 129600},
                                                          {"2 hours", 7200},
                                                          {"1 day, 0:00:01", 86401},
                                                          {"0 days 00:01:02.5", 62.5}};
  for (const auto& [text, seconds] : forms) EXPECT_DOUBLE_EQ(parse_duration(text), seconds) << text;
}

TEST(Duration, AnythingElseIsRefusedByName) {
  for (const std::string text : {"", "-5", "-5s", "s", "10x", "1h30", "1m30m", "30s1m", "10:30", "1:60:00",
                                 "1::00", "1:00:00:00", "-1:00:00", "1-12", "inf", "1e30", "1,5s"}) {
    EXPECT_THAT([&] { parse_duration(text); },
                testing::ThrowsMessage<BadInput>(testing::HasSubstr("'" + text + "'")));
  }
}

TEST(Duration, RoundingCarriesIntoTheNextUnit) {
  const std::vector<std::pair<double, std::string>> forms{
      {0, "0s"},        {42e-6, "42us"},   {0.85, "850ms"},    {0.9996, "1.0s"},
      {3.14, "3.1s"},   {59.96, "1m 00s"}, {860, "14m 20s"},   {3599.7, "1h 00m"},
      {7500, "2h 05m"}, {86390, "1d 00h"}, {273600, "3d 04h"}, {NAN, "unknown"}};
  for (const auto& [seconds, text] : forms) EXPECT_EQ(format_duration(seconds), text);
}

TEST(Duration, WhatIsPrintedReadsBackWithinItsRounding) {
  for (int step = 0; step < 250; ++step) {
    const double seconds = 0.02 * std::pow(1.1, step);
    EXPECT_NEAR(parse_duration(format_duration(seconds)), seconds, 0.05 * seconds);
  }
}

TEST(Duration, EachReaderTakesItsOwnPartOfSlurmsGrammar) {
  struct Reading {
    const char* text;
    std::optional<double> typed;
    std::optional<int64_t> printed;
    std::optional<double> by_sbatch;
  };
  for (const auto& [text, typed, printed, by_sbatch] :
       std::vector<Reading>{{"1-02:03:04", 93784, 93784, 93784},
                            {"2:03:04", 7384, 7384, 7384},
                            {"3:04", {}, 184, 184},
                            {"3", 3, {}, 180},
                            {"1-02", {}, {}, 93600},
                            {"1-02:03", {}, {}, 93780},
                            {"0:90:00", {}, 5400, 5400},
                            {"0:00:01.5", 1.5, {}, {}},
                            {"1 day, 0:00:01", 86401, {}, {}},
                            {"1 day 1-0:00:01"},
                            {"000000000001:00", {}, {}, 60},
                            {"1:2-3"},
                            {"1-"},
                            {"+1:00:00"},
                            {"1e1:00:00"},
                            {"1-1:1:1:1"}}) {
    if (typed)
      EXPECT_EQ(parse_duration(text), *typed) << text;
    else
      EXPECT_THROW(parse_duration(text), BadInput) << text;
    EXPECT_EQ(slurm::parse_elapsed(text), printed) << text;
    EXPECT_EQ(slurm::parse_sbatch_time(text), by_sbatch) << text;
  }
}

TEST(Duration, ASlurmLimitIsNeverTooShortAndNeverZero) {
  EXPECT_EQ(slurm::format_limit(0), "00:01:00");
  EXPECT_EQ(slurm::format_limit(900), "00:15:00");
  EXPECT_EQ(slurm::format_limit(900.1), "00:16:00");
  EXPECT_EQ(slurm::format_limit(86399), "1-00:00:00");
  EXPECT_EQ(slurm::format_limit(93600), "1-02:00:00");
  EXPECT_EQ(slurm::format_limit(1e300), "UNLIMITED");
}

}  // namespace
}  // namespace perfcast::base
