/* Forks while another thread makes the process's first calls to the library, and has the child make
   the same calls. The fork comes at that thread's allocation number N, or as it starts if N is 0.
   It prints how many allocations the thread made, and fails if the child fails or hangs.
   Usage: early_fork MODEL N SECONDS_OF_PATIENCE */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lite-c/global_c.h"

void* __libc_malloc(size_t bytes);

static _Thread_local int is_watched;
static long allocations;
static long moment;
static sem_t may_fork;
static sem_t is_forking;

void* malloc(size_t bytes) {
  if (is_watched && ++allocations == moment) {
    sem_post(&may_fork);
    sem_wait(&is_forking);
    /* Not until the fork is over, since that may rightly wait for this thread. */
    usleep(2000);
  }
  return __libc_malloc(bytes);
}

static int use_library(const char* model) {
  LiteNetwork network = NULL;
  LiteTensor input = NULL;
  const LiteLayout layout = {{1, 4, 6, 5}, 4, LITE_FLOAT};
  return LITE_set_log_level(WARN) == 0 && LITE_forward(NULL) != 0 &&
         LITE_make_default_network(&network) == 0 && LITE_set_cpu_inplace_mode(network) == 0 &&
         LITE_load_model_from_path(network, model) == 0 &&
         LITE_get_io_tensor(network, "x", LITE_INPUT, &input) == 0 &&
         LITE_set_tensor_layout(input, layout) == 0 && LITE_tensor_fill_zero(input) == 0 &&
         LITE_forward(network) == 0 && LITE_destroy_network(network) == 0;
}

static void* make_first_calls(void* model) {
  if (moment == 0) {
    sem_post(&may_fork);
    while (sem_trywait(&is_forking) != 0) {
    }
  }
  is_watched = 1;
  if (!use_library(model)) abort();
  is_watched = 0;
  sem_post(&may_fork);
  return NULL;
}

int main(int count, char** arguments) {
  if (count != 4) return EXIT_FAILURE;
  const int patience = atoi(arguments[3]);
  moment = atol(arguments[2]);
  alarm(2 * patience);
  sem_init(&may_fork, 0, 0);
  sem_init(&is_forking, 0, 0);
  pthread_t thread;
  pthread_create(&thread, NULL, make_first_calls, arguments[1]);

  sem_wait(&may_fork);
  sem_post(&is_forking);
  if (fork() == 0) {
    alarm(patience);
    _exit(!use_library(arguments[1]));
  }
  int status = -1;
  wait(&status);
  pthread_join(thread, NULL);
  printf("%ld\n", allocations);
  if (status != 0)
    fprintf(stderr, "at %ld, the child %s\n", moment,
            WTERMSIG(status) == SIGALRM ? "hung" : "failed");
  return status != 0;
}
