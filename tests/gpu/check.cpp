#include "tests/gpu/check.h"

#include <chrono>
#include <cmath>
#include <cstdio>
#include <string_view>

#include "base/error.h"
#include "workloads/device/gpus.h"

namespace perfcast::gpu_check {

void Check::expect(bool holds, const std::string& what) {
  std::printf("  %-6s %s\n", holds ? "ok" : "FAILED", what.c_str());
  failures_ += !holds;
}

void Check::expect_near(double found, double wanted, double tolerance, const std::string& what) {
  const bool holds = std::abs(found - wanted) <= tolerance;
  expect(holds, what);
  if (!holds) std::printf("         found %.17g, wanted %.17g within %g\n", found, wanted, tolerance);
}

void Check::figure(const std::string& what, double value, const std::string& unit_and_target) {
  std::printf("  %-64s %9.4g %s\n", what.c_str(), value, unit_and_target.c_str());
}

void Check::unmeasured(const std::string& what, const std::string& why) {
  std::printf("  %-64s unmeasured: %s\n", what.c_str(), why.c_str());
}

int run_stage(int argc, char** argv, const Stages& stages) {
  const std::string_view name = argc > 1 ? argv[1] : "";
  const bool pretend = argc == 3 && std::string_view(argv[2]) == "--pretend";
  if ((name != "compare" && name != "sanitize" && name != "time") || argc != 2 + pretend) {
    std::fprintf(stderr, "usage: %s compare|sanitize|time [--pretend]\n", argv[0]);
    return 2;
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const auto& stage = name == "compare" ? stages.compare : name == "time" ? stages.time : stages.sanitize;
  if (!stage) return 4;
  try {
    if (!pretend) workloads::visible_gpus();
  } catch (const base::Error& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 3;
  }
  Check check(pretend);
  try {
    stage(check);
  } catch (const std::exception& error) {
    check.expect(false, error.what());
  }
  return check.failures() > 0;
}

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace perfcast::gpu_check
