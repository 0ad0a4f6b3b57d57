// Makes one of each kind of shared object under the number that it is given, and fails if one exists.
//   sharing_job NUMBER [remove]
#include <assert.h>
#include <fcntl.h>
#include <mqueue.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

int main(int count, char** words) {
  char name[64];
  const int key = atoi(words[1]);
  const int flags = IPC_CREAT | IPC_EXCL | 0600;
  sprintf(name, "/sharing-job-%d", key);
  assert(shm_open(name, O_RDWR | O_CREAT | O_EXCL, 0600) >= 0);
  assert(sem_open(name, O_CREAT | O_EXCL, 0600, 1) != SEM_FAILED);
  assert(mq_open(name, O_RDWR | O_CREAT | O_EXCL, 0600, NULL) >= 0);
  const int memory = shmget(key, 4096, flags), semaphore = semget(key, 1, flags), queue = msgget(key, flags);
  assert(memory >= 0 && semaphore >= 0 && queue >= 0 && shmget(key, 0, 0) == memory);
  *(char*)shmat(memory, NULL, 0) = 1;
  printf("made %d %d %d\n", memory, semaphore, queue);
  if (count < 3) return 0;
  return shm_unlink(name) || sem_unlink(name) || mq_unlink(name) || shmctl(memory, IPC_RMID, NULL) ||
         semctl(semaphore, 0, IPC_RMID) || msgctl(queue, IPC_RMID, NULL);
}
