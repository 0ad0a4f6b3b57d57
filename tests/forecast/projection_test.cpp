#include "forecast/progress/projection.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <random>

#include "forecast/estimate/inputs.h"
#include "forecast/estimate/observation.h"
#include "forecast/probe/stop_rule.h"
#include "forecast/progress/whole_run.h"
#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::forecast {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using trace::Kind;
using trace::Role;

using OfIteration = std::function<double(double)>;

// Plays a program, and records it as the runtime does, up to a moment.
class Played {
 public:
  struct Exit {
    OfIteration cursor;  // after so many iterations
    double bound = 0;
  };

  explicit Played(double until) : until_(until) {}

  void spend(double seconds) {
    const double end = clock_ + seconds;
    for (; next_snapshot_ < std::min(end, until_); next_snapshot_ *= 4.0 / 3) snapshot(next_snapshot_);
    if (clock_ <= until_ && until_ < end) snapshot(until_);
    clock_ = end;
  }

  // `trips` is what the pass would plan.
  void loop(const std::string& name, int iterations, double trips, const std::vector<Exit>& exits,
            const std::function<void(double)>& body) {
    add(name + ".entries", 1, Kind::loop, Role::entries);
    slot(name + ".trips", Kind::value, Role::entries) = trips;
    for (size_t i = 0; i < exits.size(); ++i)
      slot(name + ".bound" + std::to_string(i + 1), Kind::value, Role::bound) = exits[i].bound;
    for (int done = 0; done < iterations; ++done) {
      const double count = add(name, 1, Kind::loop);
      if (std::has_single_bit(static_cast<uint64_t>(count)) && clock_ <= until_) {
        series_[name].ticks.push_back({clock_, count});
        if (done > 0) snapshot(clock_);
      }
      body(done);
      for (size_t i = 0; i < exits.size(); ++i)
        slot(name + ".cursor" + std::to_string(i + 1), Kind::value, Role::cursor) = exits[i].cursor(done + 1);
    }
    slot(name + ".trips", Kind::value, Role::entries) = 0;
  }

  void count(const std::string& name, int iterations, const std::function<void(double)>& body) {
    loop(name, iterations, iterations, {{[](double done) { return done; }, 1.0 * iterations}}, body);
  }

  double add(const std::string& name, double amount, Kind kind, Role role = Role::none) {
    return slot(name, kind, role) += amount;
  }

  double seconds() const { return clock_; }

  collector::Timeline timeline() const {
    trace::Trace process{.started = 100, .snapshots = snapshots_};
    for (const auto& [name, series] : series_) {
      if (series.kind == Kind::loop) process.sources["a.c"] = 1;
      if (!series.changes.empty()) process.series.push_back(series);
    }
    return {100, {process}};
  }

 private:
  double& slot(const std::string& name, Kind kind, Role role) {
    series_.try_emplace(name, trace::Series{name, kind, role, "a.c", 7});
    return values_[name];
  }

  void snapshot(double seconds) {
    snapshots_.push_back(seconds);
    for (const auto& [name, value] : values_) {
      auto& changes = series_[name].changes;
      if (changes.empty() || changes.back().value != value) changes.push_back({seconds, value});
    }
  }

  double until_;
  double clock_ = 0;
  double next_snapshot_ = 0.01;
  std::vector<double> snapshots_;
  std::map<std::string, double> values_;
  std::map<std::string, trace::Series> series_;
};

using Program = std::function<void(Played&)>;

double whole_seconds(const Program& program) {
  Played played(0);
  program(played);
  return played.seconds();
}

Projected projected_at(double now, const Program& program, const collector::CountedSteps& options = {}) {
  Played played(now);
  program(played);
  return project(played.timeline(), now, options, usual_confidence);
}

// From a twenty-fifth of its run. A snapshot may be half an iteration off, which is 1% of those seen.
Projection expect_foreseen(const Program& program, double tolerance,
                           const collector::CountedSteps& options = {}) {
  const double seconds = whole_seconds(program);
  const Projected projected = projected_at(seconds / 25, program, options);
  EXPECT_TRUE(projected.projection) << projected.reason;
  Projection projection = projected.projection.value_or(Projection{});
  EXPECT_NEAR(projection.end.median / seconds, 1, tolerance);
  EXPECT_LE(projection.end.low, seconds);
  EXPECT_GE(projection.end.high, seconds);
  return projection;
}

// Steps of 50 ms, until the cursor crosses its bound.
Program until(const OfIteration& cursor, double bound, const std::string& name = "main") {
  int steps = 1;
  while ((cursor(steps) > bound) == (cursor(1) > bound) && cursor(steps) != bound) ++steps;
  return [=](Played& job) {
    job.loop(name, steps, 1e6, {{[](double done) { return done; }, 1e6}, {cursor, bound}},
             [&](double) { job.spend(0.05); });
  };
}

// When a probe would stop it, and with what.
std::pair<double, Projected> probed(const Program& program) {
  StopRule rule(std::nullopt);
  for (double now = 0.1;; now += 0.1) {
    const Projected projected = projected_at(now, program);
    if (rule.is_over({.projected = projected}, now)) return {now, projected};
  }
}

TEST(Projecting, ACounterIsFollowedUpAndDownAndByAnyStep) {
  EXPECT_EQ(expect_foreseen(until([](double k) { return 500 + 3 * k; }, 4100), 0.02).iterations, 1200);
  EXPECT_EQ(expect_foreseen(until([](double k) { return 1200 - k; }, 0), 0.02).iterations, 1200);
  EXPECT_EQ(expect_foreseen(until([](double k) { return 0.125 * k; }, 150), 0.02).iterations, 1200);
}

TEST(Projecting, ATimeStepThatChangesIsFollowed) {
  EXPECT_EQ(expect_foreseen(until([](double k) { return 1e-3 * k + 1e-5 * k * k; }, 16), 0.05).exit,
            Approach::stepped);
  expect_foreseen(until([](double k) { return 1e-3 * (std::pow(1.002, k) - 1); }, 0.01), 0.1);
  expect_foreseen(until([](double k) { return 0.01 * k + 0.003 * std::sin(k); }, 12), 0.05);
}

TEST(Projecting, AResidualIsFollowedToItsTolerance) {
  EXPECT_EQ(expect_foreseen(until([](double k) { return std::pow(0.98, k); }, 1e-10), 0.02).exit,
            Approach::converging);
  expect_foreseen(until([](double k) { return 0.25 / (k + 1); }, 1e-4), 0.1);
  expect_foreseen(until([](double k) { return std::pow(0.99, k) / (k + 1); }, 1e-9), 0.05);
}

TEST(Projecting, AToleranceOfZeroIsNeverMet) {
  expect_foreseen(
      [](Played& job) {
        job.loop("main", 900, 900,
                 {{[](double k) { return k; }, 900}, {[](double k) { return std::pow(0.9, k); }, 0}},
                 [&](double) { job.spend(0.05); });
      },
      0.002);
}

TEST(Projecting, ALimitThatIsOnlyASafeguardIsNoAnswer) {
  const Program patient =
      until([](double k) { return k < 1000 ? std::fmod(k, 3) * std::fmod(k, 2) : 10; }, 10);
  EXPECT_THAT(projected_at(3, patient).reason, HasSubstr("only towards a safeguard"));
  const Program stalling = until([](double k) { return k < 1000 ? 0.5 + k / 1e4 : 0; }, 1e-6);
  EXPECT_THAT(projected_at(3, stalling).reason, HasSubstr("not nearing its tolerance"));
}

TEST(Projecting, AnExitThroughAFlagMakesAnUpperBoundWhateverTheLoopIsCalledOrCountsTo) {
  for (const std::string name : {"a.c:f:for(it<max_iter)", "a.c:read_input:for(step<n)"}) {
    for (const int iterations : {500, 10000, 10500}) {
      for (const bool has_flag : {false, true}) {
        const Projected projected = projected_at(3, [&](Played& job) {
          if (has_flag) job.add(name + ".flags", 1, Kind::value, Role::entries);
          job.count(name, iterations, [&](double) { job.spend(0.1); });
        });
        ASSERT_TRUE(projected.projection) << name << iterations;
        EXPECT_NEAR(projected.projection->end.median, 0.1 * iterations, 0.002 * iterations);
        EXPECT_EQ(projected.projection->may_end_sooner, has_flag);
        EXPECT_EQ(projected.projection->end.low < 7, has_flag);
      }
    }
  }
}

TEST(Projecting, EpochsAreProjectedFromTheFirstOnesBatches) {
  const Projection projection = expect_foreseen(
      [](Played& job) {
        job.count("epochs", 3, [&](double) { job.count("batches", 400, [&](double) { job.spend(0.05); }); });
      },
      0.02);
  EXPECT_EQ(projection.follows.name(), "epochs");
  EXPECT_NEAR(projection.pace, 20, 0.4);
}

TEST(Projecting, AnInnerLoopIsNotTakenForTheMainOne) {
  const Program endless = [](Played& job) {
    job.loop("outer", 50, -1, {}, [&](double) { job.count("inner", 40, [&](double) { job.spend(0.03); }); });
  };
  const auto [seconds, projected] = probed(endless);
  EXPECT_FALSE(projected.projection);
  EXPECT_THAT(projected.reason, HasSubstr("compares nothing"));
  EXPECT_LT(seconds, 12);
  const Program converging = [](Played& job) {
    job.loop("outer", 5, -1, {{[](double k) { return std::pow(0.1, k); }, 2e-5}},
             [&](double) { job.count("inner", 400, [&](double) { job.spend(0.03); }); });
  };
  EXPECT_THAT(projected_at(3, converging).reason, HasSubstr("first iteration"));
}

TEST(Projecting, AProbeWaitsOutSetUpAndThenTakesLittle) {
  const auto after = [](int steps, double bytes) -> Program {
    return [=](Played& job) {
      job.add("peak_memory_bytes", 1e7, Kind::system);
      job.count("first", steps, [&](double) {
        job.add("peak_memory_bytes", bytes, Kind::system);
        job.spend(0.05);
      });
      job.count("second", 300, [&](double) { job.spend(0.2); });
    };
  };
  // One is soon over, and the other fills memory.
  for (const auto& [steps, bytes] : {std::pair{140, 0.0}, {400, 1e6}}) {
    const auto [seconds, projected] = probed(after(steps, bytes));
    EXPECT_NEAR(projected.projection->end.median, 60 + 0.05 * steps, 0.2) << steps;
    EXPECT_LT(seconds, 0.05 * steps + 10 * 0.2) << steps;
  }
  EXPECT_LT(probed(after(2, 0)).first, 0.04 * 60);
}

TEST(Projecting, AFactorisationsDriftIsReadFromItsWorkOrFromAQuietClock) {
  const auto factorising = [](double noise, bool counted) -> Program {
    return [=](Played& job) {
      std::mt19937 random(1);
      job.count("columns", 3000, [&](double k) {
        const double work = (3000 - k) * (3000 - k);
        if (counted) job.add("update", work, Kind::loop);
        job.spend(work * 6e-9 * (1 + noise * (random() / 4.3e9 - 0.5)));
      });
    };
  };
  EXPECT_TRUE(expect_foreseen(factorising(0.3, true), 0.05).drifts);
  EXPECT_TRUE(expect_foreseen(factorising(0, false), 0.05).drifts);
  expect_foreseen([](Played& job) { job.count("rows", 2000, [&](double k) { job.spend(0.01 + 2e-5 * k); }); },
                  0.1);
}

TEST(Projecting, ACostMayGrowAsASquareOrShrinkInALibrary) {
  expect_foreseen(
      [](Played& job) { job.count("rows", 2000, [&](double k) { job.spend(1e-8 * std::pow(500 + k, 2)); }); },
      0.15);
  // Only the panels are counted, and the clock is noisy.
  expect_foreseen(
      [](Played& job) {
        std::mt19937 random(1);
        job.count("panels", 3000, [&](double k) {
          job.add("rows", 3000 - k, Kind::loop);
          job.spend(6e-9 * std::pow(3000 - k, 2) * (0.85 + 0.3 * (random() / 4.3e9)));
        });
      },
      0.15);
}

TEST(Projecting, IteratorsAndABoundThatMovesAreFollowed) {
  const auto step = [](Played& job) { return [&job](double) { job.spend(0.05); }; };
  expect_foreseen(
      [&](Played& job) {
        job.add("items.bound1", 1200, Kind::value, Role::bound);
        job.loop("items", 1200, -1, {}, step(job));
      },
      0.02);
  expect_foreseen(
      [](Played& job) {
        job.loop("left", 1200, -1, {{[](double) { return 0; }, 1201}}, [&](double) {
          job.spend(0.05);
          job.add("left.bound1", -1, Kind::value, Role::bound);
        });
      },
      0.02);
}

TEST(Projecting, AToleranceThatIsNotYetFollowedKeepsACountFromBeingTheAnswer) {
  const Program slow = [](Played& job) {
    job.add("main.cursor2", 1e30, Kind::value, Role::cursor);
    job.loop("main", 30, 500,
             {{[](double k) { return k; }, 500}, {[](double k) { return std::pow(0.5, k); }, 1e-9}},
             [&](double) { job.spend(1); });
  };
  EXPECT_FALSE(projected_at(3.5, slow).projection);
  EXPECT_NEAR(projected_at(6.5, slow).projection.value().end.median, 30, 2);
  const Projected unread = projected_at(3, [](Played& job) {
    job.add("main.bound2", 1e-6, Kind::value, Role::bound);
    job.count("main", 500, [&](double) { job.spend(0.1); });
  });
  EXPECT_TRUE(unread.projection.value().may_end_sooner);
}

TEST(Projecting, ALoopThatIsEnteredAgainAndAgainIsNoAnswer) {
  const Projected projected = projected_at(10.5, [](Played& job) {
    for (int round = 0; round < 20; ++round) job.count("inner", 200, [&](double) { job.spend(0.015); });
  });
  EXPECT_FALSE(projected.projection);
}

TEST(Projecting, TheLimitAllowsForWhatAnEpochDoesAfterItsBatches) {
  const Program validating = [](Played& job) {
    job.count("epochs", 3, [&](double) {
      job.count("batches", 400, [&](double) { job.spend(0.05); });
      job.spend(6);
    });
  };
  EXPECT_GE(projected_at(3, validating).projection.value().end.limit, whole_seconds(validating));
}

TEST(Projecting, NeitherNoiseNorWarmingUpPassesForADrift) {
  int wrong = 0;
  for (unsigned seed = 0; seed < 40; ++seed) {
    const Program noisy = [=](Played& job) {
      std::mt19937 random(seed);
      double load = 0;
      job.count("main", 1200, [&](double k) {
        load = 0.9 * load + 0.1 * (random() / 4.3e9 - 0.5);
        job.spend(0.05 * (1 + load + 0.5 * std::exp(-k / 3)));
      });
    };
    wrong += std::abs(projected_at(2.4, noisy).projection->end.median / whole_seconds(noisy) - 1) > 0.15;
  }
  EXPECT_LE(wrong, 1);
}

TEST(Projecting, ALaterPhaseIsFollowedAndAnEndedLoopIsNot) {
  const Program phases = [](Played& job) {
    for (const int steps : {100, 1000}) job.count("steps", steps, [&](double) { job.spend(0.1); });
    job.spend(50);
  };
  EXPECT_NEAR(projected_at(5, phases).projection->end.median, 10, 0.2);
  EXPECT_NEAR(projected_at(30, phases).projection->end.median, 110, 1);
  EXPECT_FALSE(projected_at(120, phases).projection);
}

TEST(Projecting, CallsGiveThePaceWhereTheStepsAreGiven) {
  const auto calling = [](int report_every) -> Program {
    return [=](Played& job) {
      job.add("MPI_Allreduce.calls", 30, Kind::mpi);
      job.spend(0.5);
      for (int step = 0; step < 6000; ++step) {
        job.add("stencil.launches", 2, Kind::gpu);
        job.add("MPI_Test.calls", step % 7, Kind::mpi);
        job.add("MPI_Allreduce.calls", step % report_every == 0, Kind::mpi);
        job.spend(0.01);
      }
    };
  };
  EXPECT_EQ(expect_foreseen(calling(1), 0.01, {.total = 6000}).follows.name(), "MPI_Allreduce");
  EXPECT_THAT(projected_at(3, calling(1)).fix, HasSubstr("--total"));
  EXPECT_THAT(projected_at(3, calling(10), {.total = 6000}).reason,
              AllOf(HasSubstr("what a step is"), HasSubstr("stencil 200/s")));
  expect_foreseen(calling(10), 0.01, {.total = 6000, .call = "stencil", .calls_per_step = 2});

  Played played(60);
  calling(10)(played);
  EXPECT_EQ(find_main_phases(played.timeline()).front(), "stencil.launches");
  JobObservation seen = *observe(played.timeline(), "stencil.launches", false);
  add_parameters({{"steps", "6000"}}, seen.question);
  EXPECT_NEAR(std::get<double>(seen.question.inputs.at("parameter steps as seconds")), 30, 3);
}

TEST(Projecting, AModelGetsTheProjectionAsAnInput) {
  Played played(60);
  until([](double k) { return 1e-3 * k + 1e-5 * k * k; }, 16)(played);
  const models::Inputs inputs = observe(played.timeline(), "main", false)->question.inputs;
  EXPECT_NEAR(std::get<double>(inputs.at("main projected as seconds")), played.seconds(), 6);
  EXPECT_THAT(ProbeInput::named("main projected as seconds").features(),
              testing::IsSupersetOf({"main", "main.cursor2"}));
}

TEST(Projecting, AModelGetsThePaceOfALoopThatWasWarmedUpAndBothFormsOfADecay) {
  Played warmed(30);
  for (const int steps : {2, 1000}) warmed.count("main", steps, [&](double) { warmed.spend(0.05); });
  EXPECT_NEAR(std::get<double>(observe(warmed.timeline(), "main", false).value().question.inputs.at("pace")),
              0.05, 1e-6);
  Played decaying(30);
  until([](double k) { return std::pow(0.98, k); }, 1e-10)(decaying);
  const models::Inputs inputs = observe(decaying.timeline(), "main", false).value().question.inputs;
  EXPECT_NEAR(std::get<double>(inputs.at("main.bound2 by decay as iterations")), 1140, 10);
  EXPECT_TRUE(inputs.contains("main.bound2 as seconds"));
}

TEST(Projecting, ALeanBuildsLoneBoundIsNotTakenForACount) {
  Played played(3);
  until([](double k) { return 60 * k; }, 86400)(played);
  collector::Timeline lean = played.timeline();
  std::erase_if(lean.traces[0].series, [](const trace::Series& series) {
    return series.name != "main" && series.role != Role::bound;
  });
  EXPECT_FALSE(project(lean, 3, {}, usual_confidence).projection);
}

TEST(MainLoop, ItIsTheOutermostOfThoseThatAdvanceThroughTheRun) {
  const auto main_loop_of = [](const Program& program) {
    Played played(whole_seconds(program) - 1e-6);
    program(played);
    const std::vector<std::string> phases = find_main_phases(played.timeline());
    return phases.empty() ? "none" : phases.front();
  };
  const auto commands = [](int steps) -> Program {
    return [=](Played& job) {
      job.count("options", 5, [&](double) { job.spend(0.1); });
      job.count("commands", 9, [&](double command) {
        job.spend(0.1);
        if (command != 4) return;
        job.count("steps", steps,
                  [&](double) { job.count("cells", 100, [&](double) { job.spend(0.2 / steps); }); });
      });
    };
  };
  EXPECT_EQ(main_loop_of(commands(200)), "steps");
  EXPECT_EQ(main_loop_of(commands(10)), "steps");
  EXPECT_EQ(main_loop_of(commands(2)), "cells");
  EXPECT_EQ(main_loop_of([](Played& job) {
              job.count("reading", 100, [&](double) { job.spend(0.01); });
              job.spend(20);
            }),
            "none");
}

RC_GTEST_PROP(Projecting, TheBoundsAreInOrderAndNeverInThePast, ()) {
  const unsigned seed = *rc::gen::arbitrary<unsigned>();
  const double now = *rc::gen::inRange(1, 300) / 10.0;
  const double wildness = *rc::gen::inRange(0, 4);
  const Projected projected = projected_at(now, [&](Played& job) {
    std::mt19937 random(seed);
    const auto wobble = [&] { return std::exp(wildness * (random() / 4.3e9 - 0.5)); };
    job.loop("main", 300, 300, {{[&](double k) { return std::pow(0.9, k) * wobble(); }, 1e-9}},
             [&](double) { job.spend(0.1 * wobble()); });
  });
  RC_ASSERT(projected.projection.has_value() == projected.reason.empty());
  if (const auto& p = projected.projection)
    RC_ASSERT(now <= p->end.low && p->end.low <= p->end.median && p->end.median <= p->end.high &&
              p->end.high <= p->end.limit && std::isfinite(p->end.limit));
}

// The jobs keep to a timetable, and all of a test's probes run at once.
class FirstRunCommand : public testing::Test {
 protected:
  void probe_all(const std::map<std::string, std::string>& lines) const {
    std::string script;
    for (const auto& [name, line] : lines)
      script +=
          fmt::format("(set +e; perfcast predict --store {0}.store {1} > {0} 2>&1; echo $? > {0}.status) &\n",
                      name, line);
    box.output(script + "wait");
  }
  tests::Json said(const std::string& name) const { return tests::Json::parse(box.read(name)); }

  tests::Sandbox box;
};

TEST_F(FirstRunCommand, AnInstrumentedProgramsMainLoopIsFoundAndNamed) {
  if (box.run("command -v perfcast-cc").status != 0) GTEST_SKIP() << "built without the pass";
  box.copy("forecast/projection_programs/loops.c");
  box.output("perfcast-cc -O2 loops.c -o loops");
  probe_all({{"count_down", "--json -- ./loops count_down"},
             {"train", "--json -- ./loops train"},
             {"converge", "--json -- ./loops converge"},
             {"flagged", "--json -- ./loops flagged"},
             {"text", "--no-skip -- ./loops train"},
             {"brief", "--json -- ./loops brief"},
             {"serve", "--max-probe 3s -- ./loops serve"}});
  for (const std::string kind : {"count_down", "train", "converge"}) {
    EXPECT_NEAR(said(kind)["seconds"], 60, 25) << kind;
    EXPECT_LT(said(kind)["probe_seconds"], 30) << kind;
    EXPECT_EQ(said(kind)["projection"]["line"],
              std::stoi(box.output("grep -n \"" + kind + "'s main\" loops.c")));
  }
  EXPECT_EQ(said("count_down")["projection"]["iterations"], 1200);
  EXPECT_EQ(said("train")["projection"]["iterations"], 4);
  EXPECT_NEAR(said("converge")["projection"]["iterations"], 1200, 2);
  EXPECT_EQ(said("flagged")["projection"]["may_end_sooner"], true);
  EXPECT_EQ(said("train")["projection"]["may_end_sooner"], false);
  EXPECT_EQ(said("brief")["finished"], true);
  EXPECT_THAT(box.read("text"), AllOf(HasSubstr("loops will take about"), HasSubstr("the loop at loops.c:"),
                                      HasSubstr("--time=00:0")));
  EXPECT_EQ(box.read("serve.status"), "0\n");
  EXPECT_THAT(box.read("serve"), AllOf(HasSubstr("will take at least"), HasSubstr("no limit can be given")));
  EXPECT_THAT(box.read("serve"), HasSubstr("compares nothing that moves towards an end"));
}

TEST_F(FirstRunCommand, APlainProgramIsFollowedByItsOutputOrItsCalls) {
  box.copy("forecast/projection_programs/steps.c");
  box.output("mpicc steps.c -o steps");
  const std::string job = " -- mpirun -np 1 ./steps 3000 20";
  probe_all({{"output", R"(--json --progress 'step (\d+)' --total 3000)" + job},
             {"calls", "--json --total 3000" + job},
             {"neither", job}});
  for (const std::string kind : {"output", "calls"}) {
    EXPECT_NEAR(said(kind)["seconds"], 65, 25) << kind;
    EXPECT_EQ(said(kind)["projection"]["follows"], kind);
  }
  EXPECT_EQ(box.read("neither.status"), "1\n");
  EXPECT_THAT(box.read("neither"), HasSubstr("--total N"));
  EXPECT_EQ(box.run("perfcast predict --step-call MPI_Barrier" + job).status, 2);
  EXPECT_EQ(box.run("perfcast predict steps --no-model" + job).status, 2);
}

TEST_F(FirstRunCommand, APlainProgramIsTrainedAndProbedByItsCallsAndParameters) {
  box.copy("forecast/projection_programs/steps.c");
  const tests::Json trained = box.json(
      "mpicc steps.c -o steps\nfor steps in 50 75 110; do for pause in 12 18 27; do\n"
      "perfcast run --param steps=$steps --param halo=1 -- ./steps $steps $pause > /dev/null & sleep 0.3; "
      "done; done; wait\n"
      "perfcast train steps --json");
  EXPECT_EQ(trained["from_probe"]["main_loop"], "MPI_Barrier.calls");
  const tests::Json probed =
      box.json("perfcast predict --json --param steps=500 --param halo=1 -- ./steps 500 40");
  EXPECT_FALSE(probed.contains("projection"));
  EXPECT_GT(probed["seconds"], 8);
  EXPECT_LT(probed["seconds"], 50);
  EXPECT_THAT(box.run("perfcast predict -- ./steps 500 40").err,
              testing::ContainsRegex("also needs .*steps"));
  const tests::Json unsure =
      box.json("perfcast predict --json --param steps=500 --param halo=auto -- ./steps 500 40");
  EXPECT_EQ(unsure["complete"], false);
  EXPECT_THAT(unsure.value("no_limit", ""), HasSubstr("halo=auto"));
}

}  // namespace
}  // namespace perfcast::forecast
