// The frame of a program of ./dev gpu-check: NAME compare|sanitize|time [--pretend]
#pragma once

#include <functional>
#include <string>

namespace perfcast::gpu_check {

class Check {
 public:
  explicit Check(bool pretend) : pretend_(pretend) {}

  // CPU devices stand in for the GPUs, and every size is tiny, so that the tests can run the program.
  bool pretend() const { return pretend_; }
  int failures() const { return failures_; }

  // Each prints one line. A figure beside its target never fails the check.
  void expect(bool holds, const std::string& what);
  void expect_near(double found, double wanted, double tolerance, const std::string& what);
  static void figure(const std::string& what, double value, const std::string& unit_and_target);
  static void unmeasured(const std::string& what, const std::string& why);

 private:
  bool pretend_;
  int failures_ = 0;
};

struct Stages {
  // The GPU's results against the CPU's, or against known counts.
  std::function<void(Check&)> compare;
  // Reaches every kernel and copy on a small input. It runs under compute-sanitizer, up to 100 times slower.
  // Empty for a program that cannot run there.
  std::function<void(Check&)> sanitize;
  std::function<void(Check&)> time;
};

// The exit status: 0, 1 for a failure, 2 for wrong arguments, 3 without a GPU, 4 for an empty stage.
int run_stage(int argc, char** argv, const Stages& stages);

// Wall time.
double seconds_of(const std::function<void()>& work);

}  // namespace perfcast::gpu_check
