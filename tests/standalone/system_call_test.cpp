#include <doctest/doctest.h>

#if defined(__linux__)
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <cstdlib>
#include <vector>

#include "tenon/cpu.hpp"
#include "tenon/tenon.hpp"

// A program of its own, which is skipped as a whole where a process cannot give up its system calls.

namespace tenon::test {
namespace {

constexpr int skipped = 77;

/// Whether `action` runs to its end in a process that the kernel kills at its first system call.
bool needs_no_system_call([[maybe_unused]] const auto& action) {
#if defined(__linux__)
  const pid_t child = fork();
  if (child == 0) {
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0) _exit(skipped);
    action();
    syscall(SYS_exit, 0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (!WIFEXITED(status) || WEXITSTATUS(status) != skipped) return status == 0;
#endif
  std::_Exit(skipped);
}

}  // namespace

TEST_CASE("predicting on one thread makes no system call") {
  const Model model{Sequential{Input<6, 40>{}, Dense<300>{}, BatchNorm{}, GRU<8>{}, Softmax{}},
                    Cpu{.threads = 1}};
  Predictor predictor{model, Batch<1>{}};
  const std::vector<float> input(240, 0.5F);
#if defined(TENON_TEST_SANITIZED)
  // UndefinedBehaviorSanitizer makes system calls of its own when it first meets a polymorphic type.
  predictor(input);
#endif
  CHECK(needs_no_system_call([&] { predictor(input); }));
#if defined(__linux__)
  CHECK_FALSE(needs_no_system_call([] { syscall(SYS_getppid); }));
#endif
}

}  // namespace tenon::test
