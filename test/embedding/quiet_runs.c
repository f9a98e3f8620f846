/* Runs a model in inplace mode, and prints how many allocations its later runs made. The kernel
   ends the process if they make a system call. With "afresh", each has to plan again. Usage:
   quiet_runs MODEL [afresh] */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lite-c/global_c.h"

void* __libc_malloc(size_t bytes);
void* __libc_calloc(size_t count, size_t bytes);
void* __libc_realloc(void* old, size_t bytes);
void* __libc_memalign(size_t alignment, size_t bytes);

static int allocations;

void* malloc(size_t bytes) { return ++allocations, __libc_malloc(bytes); }
void* calloc(size_t count, size_t bytes) { return ++allocations, __libc_calloc(count, bytes); }
void* realloc(void* old, size_t bytes) { return ++allocations, __libc_realloc(old, bytes); }
void* aligned_alloc(size_t alignment, size_t bytes) {
  return ++allocations, __libc_memalign(alignment, bytes);
}
int posix_memalign(void** memory, size_t alignment, size_t bytes) {
  *memory = aligned_alloc(alignment, bytes);
  return *memory == NULL;
}

static void check(int status) {
  if (status == 0) return;
  fprintf(stderr, "%s\n", LITE_get_last_error());
  exit(EXIT_FAILURE);
}

static void forbid_system_calls_but_write_and_exit(void) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 2, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const struct sock_fprog filter = {sizeof rules / sizeof rules[0], rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)) {
    perror("seccomp");
    exit(EXIT_FAILURE);
  }
}

/* Does all that a program does for each frame. */
static void run(LiteNetwork network, size_t inputs) {
  const char* name;
  LiteTensor tensor;
  void* elements;
  for (size_t i = 0; i < inputs; ++i) {
    check(LITE_get_input_name(network, i, &name));
    check(LITE_get_io_tensor(network, name, LITE_INPUT, &tensor));
    check(LITE_tensor_fill_zero(tensor));
  }
  check(LITE_forward(network));
  check(LITE_wait(network));
  check(LITE_get_output_name(network, 0, &name));
  check(LITE_get_io_tensor(network, name, LITE_OUTPUT, &tensor));
  check(LITE_get_tensor_memory(tensor, &elements));
}

int main(int argc, char** argv) {
  LiteNetwork network;
  check(LITE_make_default_network(&network));
  check(LITE_set_cpu_inplace_mode(network));
  check(LITE_load_model_from_path(network, argv[1]));
  size_t inputs;
  check(LITE_get_all_input_name(network, &inputs, NULL));
  run(network, inputs);
  const int first_allocations = allocations;

  forbid_system_calls_but_write_and_exit();
  for (int i = 0; i < 20; ++i) {
    if (argc > 2) check(LITE_try_coalesce_all_free_memory());
    run(network, inputs);
  }
  char text[64];
  const int length = sprintf(text, "%d %d", first_allocations, allocations - first_allocations);
  _exit(write(STDOUT_FILENO, text, length) != length);
}
