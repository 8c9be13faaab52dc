#include <doctest/doctest.h>
#include <pthread.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <functional>
#include <new>
#include <span>
#include <vector>

#include "tenon/cpu.hpp"
#include "tenon/tenon.hpp"

// A program of its own, because it watches every allocation on every thread, malloc included.

namespace {

std::atomic<std::size_t> allocations;
std::atomic<std::size_t> allocated_bytes;
std::atomic<std::size_t> aligned_bytes;

void note(std::size_t bytes) {
  ++allocations;
  allocated_bytes += bytes;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {
#if HWY_IS_ASAN
void __sanitizer_malloc_hook(const volatile void* /*memory*/, std::size_t bytes) { note(bytes); }
#else
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);

void* malloc(std::size_t bytes) noexcept { return note(bytes), __libc_malloc(bytes); }
void* calloc(std::size_t count, std::size_t bytes) noexcept {
  return note(count * bytes), __libc_calloc(count, bytes);
}
void* realloc(void* old, std::size_t bytes) noexcept { return note(bytes), __libc_realloc(old, bytes); }
void* memalign(std::size_t unit, std::size_t bytes) noexcept {
  return note(bytes), __libc_memalign(unit, bytes);
}
void* aligned_alloc(std::size_t unit, std::size_t bytes) noexcept { return memalign(unit, bytes); }
int posix_memalign(void** memory, std::size_t unit, std::size_t bytes) noexcept {
  return (*memory = memalign(unit, bytes)) != nullptr ? 0 : ENOMEM;
}
#endif
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

// Arenas are aligned. The library's own version would round their sizes up.
void* operator new(std::size_t bytes, std::align_val_t unit) {
  void* memory = nullptr;
  if (posix_memalign(&memory, static_cast<std::size_t>(unit), bytes) != 0) throw std::bad_alloc{};
  aligned_bytes += bytes;
  return memory;
}
// Out of line, or g++ takes the call of free for a mismatch.
[[gnu::noinline]] void operator delete(void* memory, std::align_val_t /*unit*/) noexcept {
  std::free(memory);
}

namespace tenon::test {
namespace {

constexpr Sequential net{
    Input<28, 28, 1>{}, Conv2D<3, Kernel<3>>{}, MaxPool2D<2>{}, ReLU{},      Dropout{.rate = 0.2F},
    Flatten{},          Dense<512>{},           ReLU{},         Dense<10>{}, Softmax{}};

std::size_t allocations_in(const std::function<void()>& action) {
  const std::size_t before = allocations;
  action();
  return allocations - before;
}

struct Run {
  explicit Run(int threads) : model{net, Cpu{threads}} {}

  void step(std::size_t samples) {
    trainer.train_step(std::span{images}.first(samples * 28 * 28), std::span{labels}.first(samples));
  }

  Model<std::remove_const_t<decltype(net)>, Cpu> model;
  Trainer<decltype(model), 32, Adam, CrossEntropy<>, Accuracy> trainer{model, {}, {}, {}, {}};
  Predictor<decltype(model), 32> predictor{model, {}};
  std::vector<float> images = std::vector<float>(std::size_t{32} * 28 * 28, 0.5F);
  std::vector<int> labels = std::vector<int>(32, 7);
};

}  // namespace

TEST_CASE("the count sees malloc and new") {
  CHECK_EQ(allocations_in([] {
             void* volatile memory = std::malloc(1);
             std::free(memory);
           }),
           1);
  CHECK_EQ(allocations_in([] { CHECK(detail::allocate_on_host({}, 64).data()); }), 1);
}

TEST_CASE("a training step and a prediction allocate nothing") {
  for (const int threads : {1, 3}) {
    Run run{threads};
    CHECK_EQ(allocations_in([&] {
               for (const std::size_t samples : {32, 1, 17, 32}) {
                 run.step(samples);
                 run.predictor(std::span{run.images}.first(samples * 28 * 28));
               }
             }),
             0);
  }
}

TEST_CASE("a trainer and a predictor allocate what their constexpr figures say") {
  // For the small objects on the host, and for reading how much memory is free.
  constexpr std::size_t overhead = 48 << 10;
  Run run{3};
  using Training = decltype(run.trainer);
  constexpr std::size_t arena = Training::arena_bytes(3);
  static_assert(Training::memory_bytes(3) == arena + decltype(run.model)::weight_bytes);
  CHECK_EQ(run.trainer.allocated_bytes(), arena);

  allocated_bytes = aligned_bytes = 0;
  const Training trainer{run.model, {}, {}, {}, {}};
  CHECK_EQ(aligned_bytes.load(), arena);
  CHECK_LT(allocated_bytes - aligned_bytes.load(), overhead);

  allocated_bytes = aligned_bytes = 0;
  const decltype(run.predictor) predictor{run.model, {}};
  CHECK_EQ(aligned_bytes.load(), decltype(run.predictor)::memory_bytes(3));
  CHECK_LT(allocated_bytes - aligned_bytes.load(), overhead);

  aligned_bytes = 0;
  const Predictor copy{predictor};  // NOLINT(performance-unnecessary-copy-initialization)
  CHECK_EQ(aligned_bytes.load(), predictor.memory_bytes(3) - predictor.snapshot_bytes);
}

TEST_CASE("a large layer trains on a thread with a small stack") {
  const auto train = [](void* /*nothing*/) -> void* {
    Run run{1};
    run.step(32);
    run.predictor(run.images);
    CHECK_EQ(run.model.weights().size(), 6);
    return nullptr;
  };
  pthread_attr_t small;
  pthread_t thread;
  REQUIRE_EQ(pthread_attr_init(&small), 0);
  REQUIRE_EQ(pthread_attr_setstacksize(&small, 128 << 10), 0);
  REQUIRE_EQ(pthread_create(&thread, &small, train, nullptr), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&small);
}

}  // namespace tenon::test
