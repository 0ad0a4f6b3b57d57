// racing_job exec|exit|wait: what a tracer can get wrong.
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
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
    struct epoll_event event = {EPOLLIN};
    const int timer = timerfd_create(CLOCK_MONOTONIC, 0), waiter = epoll_create1(0);
    timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 200000000}, NULL);
    epoll_ctl(waiter, EPOLL_CTL_ADD, timer, &event);
    if (fork() == 0) _exit(usleep(50000));
    return printf("waited %d\n", epoll_wait(waiter, &event, 1, -1)) < 0;
  }
  const int execs = !strcmp(words[1], "exec");
  pthread_t thread;
  for (int i = 0; i < 3; ++i) pthread_create(&thread, NULL, execs ? look : multiply, NULL);
  usleep(1000);
  if (execs) execl("/bin/true", "true", NULL);
  _exit(0);
}
