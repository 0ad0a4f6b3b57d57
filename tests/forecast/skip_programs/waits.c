// Jobs of timed waits, one for each shape. Each prints its true seconds first, and with `truth` only that.
//   waits SHAPE [SCALE [truth]]
// It also builds with -DWITH_MPI and with -fopenmp.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

static int rank;
static int only_truth;
int steps;  // in memory, as other files might change them
int step;

// It makes up for oversleeping, so that its times hold on a busy machine.
__attribute__((noinline)) void spend(double seconds) {
  static _Thread_local double due;
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  const double start = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
  due = (start - due < 0.02 ? due : start) + seconds;
  const struct timespec until = {(time_t)due, (long)((due - (double)(time_t)due) * 1e9)};
  clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

// Ranks that are out of step disagree here.
__attribute__((noinline)) void exchange(int number) {
#ifdef WITH_MPI
  int most = 0;
  MPI_Allreduce(&number, &most, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  if (most != number) MPI_Abort(MPI_COMM_WORLD, 9);
#endif
}

static void truth(double seconds) {
  if (rank == 0) printf("%g\n", seconds);
  fflush(stdout);
  if (only_truth) exit(0);
}

__attribute__((noinline)) void steady(int n) {
  truth(n * 0.02);
  for (int i = 0; i < n; i++) spend(0.02), exchange(i);
}

__attribute__((noinline)) void slow_steps(int n) {
  truth(n / 50);
  for (int i = 0; i < n / 50; i++) spend(1), exchange(i);
}

__attribute__((noinline)) void assemble(int n) {
  for (int i = 0; i < n; i++) spend(0.002);  // assemble's loop
}

__attribute__((noinline)) void evolve(int n) {
  for (int i = n; i > 0; i -= 2) spend(0.03), exchange(i);  // evolve's loop
}

__attribute__((noinline)) void phases(int n) {
  truth(n * (0.002 + 0.015 + 0.003));
  assemble(n);
  evolve(n);
  assemble(n + n / 2);
}

// Each rank in turn works while the others wait.
__attribute__((noinline)) void relay(int n) {
  truth(n * 0.02);
  if (rank == 0) assemble(5 * n);
  exchange(0);
#ifdef WITH_MPI
  if (rank == 1)
#endif
    assemble(5 * n);
  exchange(1);
}

__attribute__((noinline)) void periodic(int n) {
  truth(n * 0.004 + n / 10 * 0.02 + n / 250 * 3.5 / 2);
  steps = n;
  for (step = 1; step <= steps; step++) {
    spend(0.004);
    exchange(step);
    if (step % 10 == 0) spend(0.02);
    if (step % 250 == 0 && rank == 0) spend(3.5 / 2);  // periodic's save
  }
}

__attribute__((noinline)) void saving(int n, int interval) {
  for (int i = 1; i <= n; i++) {
    spend(0.01);
    if (i % interval == 0) spend(1);
  }
}

// The same test has another interval in a later phase.
__attribute__((noinline)) void two_intervals(int n) {
  truth(n * 0.01 + n / 200 + n / 4 * 0.01 + n / 4 / 5000);
  saving(n, 200);
  saving(n / 4, 5000);
}

__attribute__((noinline)) void rare_save(int n) {
  const int interval = n / 3;
  truth(n * 0.02 + 3 * 4.0);
  for (int i = 0; i < n; i++) {
    spend(0.02);
    exchange(i);
    if ((i + 1) % interval) continue;
    for (int block = 0; block < 400; block++) spend(0.01);
  }
}

__attribute__((noinline)) void growing(int n) {
  truth(n * 0.02);
  for (int i = 0; i < n; i++) spend(0.06 * i / n * i / n), exchange(i);
}

// The first fiftieth of the iterations take more than half of the time.
static double skewed_cost(int i, int n) {
  const double share = 1 + 50.0 * i / n;
  return 0.1 / (share * share) + 0.0004;
}

__attribute__((noinline)) void skewed(int n) {
  truth(10 * n * (0.1 / 51 + 0.0004));
  for (int i = 0; i < 10 * n; i++) spend(skewed_cost(i, 10 * n));
}

__attribute__((noinline)) void epochs(int n) {
  truth(10 * (n / 10 * 0.015 + n / 20 * 0.01));
  for (int epoch = 0; epoch < 10; epoch++) {
    for (int batch = 0; batch < n / 10; batch++) spend(0.015), exchange(batch);
    for (int batch = 0; batch < n / 20; batch++) spend(0.01);
  }
}

__attribute__((noinline)) void flag(int n) {
  truth(n * 0.02 + n * 0.002);
  int done = 0;
  for (int i = 1; !done; i++) {
    spend(0.02);
    if (i >= n) done = 1;
    exchange(i);
  }
  assemble(n);
}

__attribute__((noinline)) void converging(int n) {
  truth(n * 0.02 + n * 0.002);
  double residual = 1;
  for (int i = 0; i < 3 * n && residual > 2.061e-9; i++) {  // e to the -20
    spend(0.02);
    exchange(i);
    residual *= 1 - 20.0 / n;
  }
  assemble(n);
}

// Its residual falls quickly at first, and then stalls.
__attribute__((noinline)) void stalling(int n) {
  truth(n * 0.02);
  double residual = 1;
  for (int i = 0; i < n && residual > 0x1p-52; i++) spend(0.02), exchange(i), residual *= residual > 1e-9 ? 1 - 150.0 / n : 1;
}

__attribute__((noinline)) int is_solved(const double* errors, int count) {
  double largest = 0;
  for (int i = 0; i < count; i++) largest = errors[i] > largest ? errors[i] : largest;
  if (largest < 2.061e-9) return 1;
  return 0;
}

// Its count is only a safeguard.
__attribute__((noinline)) void called_test(int n) {
  truth(n * 0.02);
  double errors[] = {1, 0.5};
  for (int i = 0; i < 1000 * n && !is_solved(errors, 2); i++) {
    spend(0.02);
    exchange(i);
    errors[0] *= 1 - 20.0 / n, errors[1] /= 2;
  }
}

__attribute__((noinline)) void simulated_time(int n) {
  truth(n * 0.02 + n * 0.002);
  for (double t = 0; t < 1; t += 1.0 / n) spend(0.02), exchange(0);
  assemble(n);
}

// The same loop runs to two ends.
__attribute__((noinline)) void advance(double* t, double until) {
  while (*t < until) spend(0.02), *t += 0.02;
}

__attribute__((noinline)) void two_ends(int n) {
  truth(n * 0.02 + 12);
  double first = 0, second = 0;
  advance(&first, 12);
  advance(&second, n * 0.02);
}

// After a jump of the outer loop, the inner one has that time to make up.
__attribute__((noinline)) void outputs(int n) {
  truth(n * 0.02);
  double t = 0;
  for (int output = 1; output <= n / 10; output++) advance(&t, 0.2 * output - 0.01);
}

__attribute__((noinline)) int is_save_step(int i) { return i % 500 == 499; }

__attribute__((noinline)) void frames(int n) {
  truth(n * 0.02 + n / 500 * 1.0);
  for (int i = 0; i < n; i++) {
    spend(0.02);
    if (is_save_step(i)) spend(1);
    printf("frame %d\n", i);
  }
}

__attribute__((noinline)) void check_or_quit(double sum, int steps_done) {
  if (sum != steps_done) exit(0);
}

__attribute__((noinline)) void quitting(int n) {
  truth(n * 0.002 + n * 0.015);
  double sum = 0;
  for (int i = 0; i < n; i++) check_or_quit(sum, i), spend(0.002), sum += 1;
  evolve(n);
}

__attribute__((noinline)) void switching(int n) {
  truth(n * 0.02 + 0.8 * n * 0.06);
  int is_measuring = 0;
  for (int i = 0; i < n; i++) {
    if (i == n / 5) is_measuring = 1;
    spend(is_measuring ? 0.08 : 0.02);
  }
}

// Three ways to save now and then, on which no jump lands.
__attribute__((noinline)) void since_save(int n) {
  truth(n * 0.02 + n / 1000 * 20.0);
  for (int i = 0, since = 0; i < n; i++) {
    spend(0.02);
    if (++since == 1000) spend(20), since = 0;
  }
}

__attribute__((noinline)) void next_save(int n) {
  truth(n * 0.02 + n / 500 * 0.5);
  for (int i = 0, next = 500; i < n; i++) {
    spend(0.02);
    if (i >= next) spend(0.5), next += 500;
  }
}

// A jump upsets its sorting, so it has to run on to its periodic work.
__attribute__((noinline)) void sorting(int n) {
  truth(n * 0.02 + n / 10 * 0.1 + n / 200 * 1.0);
  for (int i = 1, next_sort = 10; i <= n; i++) {
    spend(0.02);
    if (i % 10 == 0 && i >= next_sort) spend(0.1), next_sort += 10;
    if (i % 200 == 0) spend(1);
  }
}

// Its sum begins anew for each draw, and so is no running total.
__attribute__((noinline)) void drawing(int n) {
  truth(n * 0.02);
  for (int i = 0; i < n / 50; i++) {
    double sum = 0;
    for (int j = 0; j < 4; j++) sum += 0.25 * (9 - i % 7);
    if (sum < 1) spend(1);
    spend(1);
  }
}

__attribute__((noinline)) void late_saves(int n) {
  truth(n * 0.02 + n / 2000 * 2.0);
  for (int i = 0; i < n; i++) {
    spend(0.02);
    if (i > n / 2 && i % 1000 == 0) spend(2);
  }
}

// The second loop's count is a result of the first.
__attribute__((noinline)) void found(int n) {
  truth(n * 0.002 + n / 3 * 0.06);
  int hits = 0;
  for (int i = 0; i < n; i++) {
    spend(0.002);
    if (i * 7919L % 3 == 0) hits++;
  }
  for (int i = 0; i < hits; i++) spend(0.06);
}

// This one's is not.
__attribute__((noinline)) void fixed_end(int n) {
  truth(n * 0.02 + 777 * 0.05);
  for (int i = 0; i < n; i++) spend(0.02), steps ^= i;
  for (int i = 0; i < 777; i++) spend(0.05);
}

// These check their results: at the end, between two phases, and in each step.
__attribute__((noinline)) void checked(int n) {
  truth(n * 0.02);
  double sum = 0;
  for (int i = 0; i < n; i++) spend(0.02), sum += 1;
  if (sum != n) exit(3);
}

__attribute__((noinline)) void checked_between(int n) {
  truth(n * 0.002 + n * 0.015);
  double sum = 0;
  for (int i = 0; i < n; i++) spend(0.002), sum += 1;
  if (sum != n) exit(0);
  evolve(n);
}

__attribute__((noinline)) void checked_steps(int n) {
  truth(10 * n * 0.002);
  for (int round = 0; round < 10; round++) {
    double sum = 0;
    for (int i = 0; i < n; i++) spend(0.002), sum += 1;
    if (sum != n) break;
  }
}

// A jump breaks it, and a cut does not.
__attribute__((noinline)) void fragile(int n) {
  truth(n * 0.02 + n * 0.002);
  volatile double count = 0;
  for (int i = 0; i < n; i++) {
    if (count != i) abort();
    count = count + 1;
    spend(0.02);
  }
  assemble(n);
}

#define SHARED(name, directive)                                         \
  __attribute__((noinline)) void name(int n) {                          \
    truth(n * 0.03 / 2 + n * 0.002);                                    \
    _Pragma(directive) for (int i = 0; i < 2 * n; i++) spend(0.03 * i / (2 * n)); \
    assemble(n);                                                        \
  }
SHARED(omp_cyclic, "omp parallel for num_threads(2) schedule(static, 1)")
SHARED(omp_dynamic, "omp parallel for num_threads(2) schedule(dynamic, 2)")
SHARED(omp_guided, "omp parallel for num_threads(2) schedule(guided)")

// The thread with the later half has three quarters of the work.
__attribute__((noinline)) void omp_static(int n) {
  truth(n * 0.03 * 0.75);
#pragma omp parallel for num_threads(2)
  for (int i = 0; i < 2 * n; i++) spend(0.03 * i / (2 * n));
}

__attribute__((noinline)) void omp_region(int n) {
  truth(n * 0.02);
#pragma omp parallel num_threads(2)
  for (int i = 0; i < n; i++) {
#pragma omp for
    for (int part = 0; part < 4; part++) spend(0.01);
  }
}

#define SHAPE(name) if (strcmp(argv[1], #name) == 0) name(n); else

int main(int argc, char** argv) {
  const int n = (int)(6000 * (argc > 2 ? atof(argv[2]) : 1));  // for two minutes
  only_truth = argc > 3;
#ifdef WITH_MPI
  if (!only_truth) MPI_Init(&argc, &argv), MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
  SHAPE(steady) SHAPE(slow_steps) SHAPE(phases) SHAPE(relay) SHAPE(periodic) SHAPE(rare_save) SHAPE(growing)
  SHAPE(skewed) SHAPE(epochs) SHAPE(flag) SHAPE(converging) SHAPE(simulated_time) SHAPE(found) SHAPE(fragile)
  SHAPE(omp_static) SHAPE(omp_cyclic) SHAPE(omp_dynamic) SHAPE(omp_guided) SHAPE(omp_region)
  SHAPE(sorting) SHAPE(drawing) SHAPE(stalling) SHAPE(called_test) SHAPE(fixed_end) SHAPE(switching) SHAPE(since_save) SHAPE(next_save) SHAPE(late_saves)
  SHAPE(two_intervals) SHAPE(two_ends) SHAPE(outputs) SHAPE(frames) SHAPE(quitting) SHAPE(checked) SHAPE(checked_between) SHAPE(checked_steps) return 2;
#ifdef WITH_MPI
  MPI_Finalize();
#endif
  return 0;
}
