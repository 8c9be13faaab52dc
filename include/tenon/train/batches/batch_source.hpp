#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>

#include "tenon/train/batches/any_dataset.hpp"
#include "tenon/train/step/training_step.hpp"

namespace tenon::detail {

/// A data set on its way into a TrainingStep.
class BatchSource {
 public:
  using Clock = std::chrono::steady_clock;

  virtual ~BatchSource() = default;

  /// Starts counting samples from `samples`.
  virtual void start(Index samples) = 0;
  /// Takes one element, which may complete a step. At the end of a pass, makes a step of any samples that are
  /// left and returns false.
  virtual bool next() = 0;
  [[nodiscard]] virtual Index samples() const = 0;
  [[nodiscard]] virtual std::size_t size_hint() const = 0;
  [[nodiscard]] virtual Bookmark bookmark() const = 0;
  virtual void seek(const Bookmark& bookmark) = 0;
  /// Comes before callbacks run in mid-pass: see DataReader.
  virtual void hold() {}

  /// That of its pipeline.
  std::string recipe;
  DataLayout layout;
  /// Set by `fit`, where the layout's order has random access.
  std::optional<Random> shuffle;
  /// While it is set, the time that elements take to arrive is added to it.
  std::optional<Clock::duration> waited;
  /// The elements that the latest `next` took.
  std::uint64_t advanced = 0;
};

/// `passes` counts the passes begun.
std::unique_ptr<BatchSource> local_source(TrainingStep& step, Task task, std::unique_ptr<AnyDataset> data,
                                          std::uint64_t& passes);

/// MPI's process group has an overload of its own.
template <class Data>
std::unique_ptr<BatchSource> open_source(ProcessGroup& /*group*/, TrainingStep& step, Task task, Data& data,
                                         std::uint64_t& passes) {
  return local_source(step, task, std::unique_ptr<AnyDataset>{new DatasetOf<Data&>{data}}, passes);
}

/// A borrowed data set, which can be opened any number of times. It may be empty.
class DataRef {
 public:
  DataRef() = default;
  template <class Group, class Data>
  DataRef(std::type_identity<Group> /*group*/, Data& data)
      : data_{const_cast<std::remove_const_t<Data>*>(std::addressof(data))},
        open_{[](void* erased, TrainingStep& step, Task task, std::uint64_t& passes) {
          return open_source(static_cast<Group&>(step.group()), step, task, *static_cast<Data*>(erased),
                             passes);
        }} {}

  explicit operator bool() const { return data_ != nullptr; }
  [[nodiscard]] std::unique_ptr<BatchSource> open(TrainingStep& step, Task task,
                                                  std::uint64_t& passes) const {
    return open_(data_, step, task, passes);
  }

 private:
  void* data_ = nullptr;
  std::unique_ptr<BatchSource> (*open_)(void*, TrainingStep&, Task, std::uint64_t&) = nullptr;
};

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/train/batches/batch_source.ipp"
#endif
