#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int n;

static void* work(void* result) {
  volatile long sum = 0;
  for (int i = 0; i < n; i++) sum += i;  // => loop 63000
  return result;
}

int main(int argc, char** argv) {
  n = atoi(argv[argc - 1]);
  work(NULL);
  for (int round = 0; round < n / 50; round++) {  // => loop 20
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
  }
  if (fork() == 0) {
    work(NULL);
    _exit(0);
  }
  wait(NULL);
  work(NULL);
  pthread_exit(NULL);
}
