// An interpreter of commands: a few cheap ones, a short run of steps, and a long one.
//   commands STEPS CELLS
#include "work.h"

__attribute__((noinline)) static void advance(int steps, long cells) {
  for (int step = 0; step < steps; step++) work(cells);
}

int main(int argc, char** argv) {
  const int steps = argument(argc, argv, 1);
  const long cells = argument(argc, argv, 2);
  for (const char* command = argc > 3 ? argv[3] : "....s..S."; *command; command++) {
    work(cells / 4);
    if (*command != '.') advance(*command == 's' ? steps / 20 : steps, cells);
  }
  printf("%g\n", carried);
}
