// racing_job exec|exit|wait: what a tracer can get wrong.
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

static void* look(void* unused) {
  for (;;) access("log", F_OK);
}

static void* multiply(void* unused) {
  for (;;) {
    if (fork() == 0) _exit(0);
  }
}

int main(int count, char** words) {
  if (!strcmp(words[1], "wait")) {
    struct epoll_event event;
    if (fork() == 0) _exit(usleep(50000));
    return printf("waited %d\n", epoll_wait(epoll_create1(0), &event, 1, 200)) < 0;
  }
  const int execs = !strcmp(words[1], "exec");
  pthread_t thread;
  for (int i = 0; i < 3; ++i) pthread_create(&thread, NULL, execs ? look : multiply, NULL);
  usleep(1000);
  if (execs) execl("/bin/true", "true", NULL);
  _exit(0);
}
