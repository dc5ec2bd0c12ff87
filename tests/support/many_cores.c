/* A preload that shows a process 16 cores, and adds a line to the file `threads` for each thread
 * that it starts. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set) {
  (void)pid;
  CPU_ZERO_S(size, set);
  for (int core = 0; core < 16; core++)
    CPU_SET_S(core, size, set);
  return 0;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                   void *argument) {
  int fd = open("threads", O_WRONLY | O_APPEND | O_CLOEXEC);
  dprintf(fd, "started\n");
  close(fd);
  __typeof__(pthread_create) *real = dlsym(RTLD_NEXT, "pthread_create");
  return real(thread, attributes, start, argument);
}
