// grows SHAPE STEPS: steps of 20 ms, in a job that holds 30 MiB throughout and, by its shape:
//   flat: nothing more.  later: 200 MiB in a loop after the first.  leak: 16 KiB more with each step.
//   buffers: 20 MiB in every fifth step.  fill: a row of 16 KiB with each step, of an array that it has reserved.
//   saves: 8 MiB more in every 2,000th step.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { row = 16 << 10, mib = 1 << 20 };
char* volatile kept;

__attribute__((noinline)) char* take(size_t bytes) { return kept = memset(kept = malloc(bytes), 1, bytes); }

int main(int count, char** words) {
  if (count < 3) return 2;
  const char* shape = words[1];
  const int steps = atoi(words[2]);
  const int leaks = !strcmp(shape, "leak"), buffers = !strcmp(shape, "buffers"), saves = !strcmp(shape, "saves");
  take(30 * mib);
  char* rows = strcmp(shape, "fill") ? NULL : (kept = malloc((size_t)steps * row));
  for (int step = 0; step < steps; step++) {
    char* buffer = buffers && step % 5 == 0 ? take(20 * mib) : NULL;
    if (leaks) take(row);
    if (rows) memset(rows + (size_t)step * row, 1, row);
    if (saves && step % 2000 == 1999) take(8 * mib);
    usleep(20000);
    free(buffer);
  }
  if (!strcmp(shape, "later")) {
    take(200 * mib);
    for (int step = 0; step < steps; step++) usleep(20000);
  }
  return 0;
}
