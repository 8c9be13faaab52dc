#include "tenon/cpu.hpp"

#if defined(__linux__)
#include <sched.h>
#endif

#include <cstdlib>
#include <filesystem>
#include <limits>
#include <thread>

#include "support/tensors.hpp"

namespace tenon::test {
namespace {

struct CpuEngine {
  explicit CpuEngine(Cpu policy) : device{policy} {}

  Cpu::Device device;
  Cpu::Device::Buffer workspace = device.allocate(device.workspace_bytes());
  Cpu::Engine engine{device, workspace.data()};
};

constexpr Index enough_for_every_thread = 1 << 20;

int threads_used(Cpu policy) {
  std::vector<std::thread::id> ids(enough_for_every_thread);
  CpuEngine{policy}.engine.for_each_index(std::ssize(ids),
                                          [&](Index i) { ids[i] = std::this_thread::get_id(); });
  return static_cast<int>(std::unique(ids.begin(), ids.end()) - ids.begin());
}

bool half_of_smallest_is_zero() {
  const volatile float smallest = std::numeric_limits<float>::min();
  const volatile float half = smallest / 2;
  return half == 0;
}

}  // namespace

// These ask Linux about affinity and start this program again, which an emulated one cannot do.
#if defined(__linux__) && !defined(TENON_TEST_EMULATED)
namespace {

cpu_set_t affinity() {
  cpu_set_t allowed;
  REQUIRE_EQ(sched_getaffinity(0, sizeof allowed, &allowed), 0);
  return allowed;
}

/// OpenMP reads its settings once, so each needs a process of its own.
bool default_threads_are_right(const std::string& environment) {
  const auto command =
      detail::text("env ", environment, ' ', std::filesystem::read_symlink("/proc/self/exe"),
                   " '--test-case=Cpu has a thread for each*' | grep -q ' 1 passed | 0 failed'");
  return std::system(command.c_str()) == 0;
}

}  // namespace

TEST_CASE("Cpu has a thread for each allowed processor or as many as OMP_NUM_THREADS says") {
  const cpu_set_t allowed = affinity();
  const char* const asked = std::getenv("OMP_NUM_THREADS");
  CHECK_EQ(threads_used({}), asked != nullptr ? std::stoi(asked) : CPU_COUNT(&allowed));
}

TEST_CASE("Cpu follows OMP_NUM_THREADS and the process's affinity") {
  CHECK(default_threads_are_right("OMP_NUM_THREADS=1"));
  CHECK(default_threads_are_right("OMP_NUM_THREADS=3"));

  const cpu_set_t allowed = affinity();
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  REQUIRE_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  CHECK(default_threads_are_right("-u OMP_NUM_THREADS"));
  REQUIRE_EQ(sched_setaffinity(0, sizeof allowed, &allowed), 0);
}
#endif

TEST_CASE("Cpu uses the threads that it is given, and says so") {
  CHECK_EQ(threads_used({.threads = 1}), 1);
  CHECK_EQ(threads_used({.threads = 3}), 3);
  CHECK(Cpu::Device{{.threads = 3}}.describe().ends_with(", 3 threads"));
  CHECK_ERROR(Cpu::Device{{.threads = -2}}, "threads", "-2");
}

TEST_CASE("denormals are flushed inside kernels, and nowhere else") {
  for (const int threads : {1, 3}) {
    std::vector<char> flushed(enough_for_every_thread);
    CpuEngine{{threads}}.engine.for_each_index(
        std::ssize(flushed), [&](Index i) { flushed[i] = char{half_of_smallest_is_zero()}; });
    CHECK_EQ(std::ranges::count(flushed, 0), 0);

    // The program's own parallel regions run on the same threads.
    int still_flushing = 0;
#pragma omp parallel num_threads(threads) reduction(+ : still_flushing)
    still_flushing += int{half_of_smallest_is_zero()};
    CHECK_EQ(still_flushing, 0);
  }
}

TEST_CASE("more memory than the machine has is refused before it is touched") {
  CHECK_THROWS_AS(static_cast<void>(Cpu::Device{{}}.allocate(std::size_t{1} << 50)), OutOfMemory);
}

TEST_CASE("a short job runs whichever way proved faster, and a long one is never tried alone") {
  using namespace std::chrono_literals;
  using detail::ThreadTuner;
  const auto calls_alone = [](ThreadTuner::Clock::duration together, ThreadTuner::Clock::duration alone) {
    ThreadTuner trial;
    ThreadTuner::Clock::time_point now;
    int count = 0;
    const auto job = [&](bool is_alone) {
      now += is_alone ? alone : together;
      count += int{is_alone};
    };
    for (int call = 0; call < 2 * ThreadTuner::period; ++call) trial.run(7, job, [&] { return now; });
    return count;
  };
  CHECK_EQ(calls_alone(30us, 40us), 2 * ThreadTuner::calls_each_way);
  CHECK_EQ(calls_alone(40us, 30us), 2 * (ThreadTuner::period - ThreadTuner::calls_each_way));
  CHECK_EQ(calls_alone(900us, 30us), 0);
}

}  // namespace tenon::test
