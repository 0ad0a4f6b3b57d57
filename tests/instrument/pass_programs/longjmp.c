#include <setjmp.h>
#include <stdlib.h>

static jmp_buf back;
static volatile int attempts;

__attribute__((noinline)) void check(int i) {
  if (i == 36) longjmp(back, 1);
}

int main(int argc, char** argv) {
  const int n = atoi(argv[argc - 1]);
  setjmp(back);
  if (attempts++ == 5) return 0;
  for (int i = 0; i < n; i++) check(i);  // => loop 185
  return 1;
}
