// Spends known shares of its time in known places: timed plain|jumps|threads|openmp|deep
#include <setjmp.h>
#include <unistd.h>

#include <cstring>
#include <stdexcept>
#include <thread>

constexpr int unit = 2000;  // microseconds
static jmp_buf back;
volatile int turns = 50;

static inline void inlined(int n) {
  for (int i = 0; i < n; i++) usleep(unit);
}

[[gnu::noinline]] void called(int n) {
  for (int j = 0; j < n; j++) usleep(unit);
}

[[gnu::noinline]] void plain() {
  for (int step = 0; step < turns / 10; step++) {
    inlined(turns / 5);
    called(2 * turns / 5);
    usleep(turns / 5 * unit);
  }
}

[[gnu::noinline]] void leave(bool by_exception) {
  for (int k = 0; k < turns; k++) {
    usleep(1);
    if (by_exception) throw std::runtime_error("out");
    if (k == 1) longjmp(back, 1);
  }
}

[[gnu::noinline]] void catches() {
  try {
    leave(true);
  } catch (const std::exception&) {
    usleep(turns * unit);
  }
}

[[gnu::noinline]] void lands() {
  if (setjmp(back) == 0) leave(false);
  usleep(turns * unit);
}

[[gnu::noinline]] void shared() {
#pragma omp parallel for num_threads(2)
  for (int m = 0; m < 2 * turns; m++) usleep(unit);
}

[[gnu::noinline]] int descend(int depth) {
  for (int n = 0; depth == 0 && n < turns; n++) usleep(unit);
  return depth == 0 ? turns : descend(depth - 1) / turns + turns;
}

int main(int, char** argv) {
  const auto is = [&](const char* mode) { return std::strcmp(argv[1], mode) == 0; };
  if (is("plain")) plain();
  if (is("jumps")) catches(), lands();
  if (is("openmp")) shared();
  if (is("deep")) descend(1000), called(turns);
  if (is("threads")) {
    std::thread other(called, turns);
    called(turns);
    other.join();
  }
}
