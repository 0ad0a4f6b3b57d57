// An interpreter whose steps jump to each other, far more often than a stack could hold.
#include <stdio.h>

typedef long Step(long left);
static Step even, odd;
Step* volatile steps[] = {even, odd};
volatile int rounds = 1;

static long even(long left) {
  for (int i = 0; i < rounds; i++) steps[0] = even;
  return left == 0 ? 0 : steps[1](left - 1);
}

__attribute__((noinline)) static long odd(long left) {
  for (int i = 0; i < rounds; i++) steps[1] = odd;
  return left == 0 ? 1 : even(left - 1);
}

int main(void) { printf("%ld\n", steps[0](5000001)); }
