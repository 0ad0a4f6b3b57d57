// A host that runs up to 1,024 launches of 50 ms ahead of the mock GPU, and waits for it at its end: queue STEPS
#include <stdlib.h>
#include <unistd.h>

#include "driver.h"

int cuInit(unsigned flags);

static void wait_until(uint64_t ns) {
  while (mock_now_ns() < ns) usleep(500);
}

int main(int argc, char** argv) {
  const uint64_t step_ns = 50000000, depth = 1024;
  const int steps = atoi(argv[1]);
  uint64_t done = 0;
  cuInit(0);
  for (int step = 0; step < steps; step++) {
    wait_until(done - (done > depth * step_ns ? depth * step_ns : done));
    done = (done > mock_now_ns() ? done : mock_now_ns()) + step_ns;
    mock_submit(&(MockWork){mock_launch, "step", .start_ns = done - step_ns, .end_ns = done, .done_ns = done});
  }
  wait_until(done);
}
