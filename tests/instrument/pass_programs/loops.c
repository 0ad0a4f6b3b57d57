// Run with 1000. A comment "=> KIND N" says what the feature of its line must sum to.
#include <stdio.h>
#include <stdlib.h>

double a[4096], b[4096];
volatile long sink;
struct {
  int rounds;
  double scale;
} options;

__attribute__((noinline)) void use(long x) { sink += x; }

static inline void scale(double* x, int n) {
  for (int i = 0; i < n; i++) x[i] = x[i] * 1.5 + b[i];  // => loop 1503
}

__attribute__((noinline)) double peeled(int n) {
  double sum = 0;
  int previous = 7;
  for (int i = 0; i < n; i++) {  // => loop 1001
    sum += a[previous];
    previous = i;
  }
  return sum;
}

__attribute__((noinline)) void unswitched(int n, int flag) {
  for (int i = 0; i < n; i += 3) {  // => loop 668
    if (flag)
      a[i] += 1;
    else
      b[i] += 2;
  }
}

int main(int argc, char** argv) {
  int n = 5;
  if (argc > 1) n = atoi(argv[1]);  // => value 1000
  int third;
  sscanf("333", "%d", &third);  // => value 333
  options.scale = n / 8.0;      // => value 125
  scale(a, n);
  scale(a + 1, n / 2);
  scale(a + 2, 3);
  use((long)(peeled(n) + peeled(1) + peeled(0)));
  unswitched(n, argc);
  unswitched(n, 0);
  for (int step = 0; step < n / 100; step++) {  // => loop 10
    if (step % 3 == 0) {                        // => branch 4
      use(step);
    }
    for (int i = 0; i < step * n / 100; i++) b[i] += a[i];  // => loop 450
  }
  int k = 0;
  while (k < n && k * k < third) k += 1 + (sink < -1);  // => loop 19
  do {                                                  // => loop 4
    k *= 3;
    use(k);
  } while (k < n);
  for (;;) {  // => loop 3
    use(k);
    if ((k /= 10) < 10) break;
    use(-k);
  }
  k = 0;
  while (k < n) {  // => loop 1000
    if (++k % 4 != 0) continue;
    use(k);
  }
  for (int i = 0; i < n; i++) {  // => loop 1000
    switch (i % 10) {
      case 3:
        use(1);  // => branch 100
        break;
      case 4:
        printf("%s", argv[0] + (sink < -1));
    }
  }
  printf("%g %g %ld\n", a[9], b[9], sink);
}
