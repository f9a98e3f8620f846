// damaged_models COUNT MODEL... damages the models in turn, and runs each damaged one in a process
// with 4 GiB of address space and 10 seconds. It keeps those that crash or hang, and then fails.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

#include "dnn/core/error.h"
#include "lite/src/files.h"
#include "test/fuzz/dice.h"
#include "test/fuzz/exercise.h"
#include "test/support/wren_versions.h"

namespace wrenlite::fuzz {
namespace {

constexpr int kFirstOutcomeStatus = 100;

std::string damaged(const char* path, Dice& dice) {
  std::string bytes(as_text(formats::MappedFile(path).bytes()));
  if (!dice.one_in(10)) test::remove_checksums(std::as_writable_bytes(std::span(bytes)));
  if (dice.one_in(5)) return bytes.substr(0, dice.below(std::ssize(bytes)));
  do {
    // The middle of a large file is mostly weights.
    const int64_t distance =
        dice.below(std::min<int64_t>(std::ssize(bytes), 1024 << dice.below(12)));
    char& byte = bytes[dice.one_in(2) ? distance : bytes.size() - 1 - distance];
    byte = static_cast<char>(dice.one_in(2)   ? byte ^ 1 << dice.below(8)
                             : dice.one_in(2) ? dice.below(256)
                                              : dice.integer(byte));
  } while (dice.one_in(2));
  return bytes;
}

/// As waitpid() gives it.
int status_of_running(const std::string& model) {
  const pid_t child = fork();
  if (child == 0) {
    const rlimit memory{rlim_t{4} << 30, rlim_t{4} << 30};
    if (setrlimit(RLIMIT_AS, &memory) != 0) std::abort();
    alarm(10);
    // Damage can make a valid loop that never ends. The memory limit stays at its default.
    _exit(kFirstOutcomeStatus +
          static_cast<int>(
              exercise(model, {.seconds = 2, .input_bytes = 16 << 20, .path = "damaged"})));
  }
  int status = 0;
  require(child > 0 && waitpid(child, &status, 0) == child, "cannot start a process");
  return status;
}

}  // namespace
}  // namespace wrenlite::fuzz

int main(int count, char** arguments) {
  using namespace wrenlite;
  require(count > 2, "usage: damaged_models COUNT MODEL...");
  std::array<int, 3> outcomes{};
  int faults = 0;
  for (int i = 0; i < std::stoi(arguments[1]); ++i) {
    fuzz::Dice dice(std::hash<std::string>()(std::to_string(i)));
    const char* path = arguments[2 + i % (count - 2)];
    const std::string model = fuzz::damaged(path, dice);
    const int status = fuzz::status_of_running(model);
    const size_t outcome = WEXITSTATUS(status) - fuzz::kFirstOutcomeStatus;
    if (WIFEXITED(status) && outcome < outcomes.size()) {
      ++outcomes[outcome];
      continue;
    }
    ++faults;
    write_file(fmt::format("damaged-{}", i), as_bytes(model));
    std::printf("damaged-%d, from %s, ended with the status %#x\n", i, path, status);
  }
  std::printf("%d ran, %d refused, %d timed out, %d crashed or hung\n", outcomes[0], outcomes[1],
              outcomes[2], faults);
  return faults == 0 ? 0 : 1;
}
