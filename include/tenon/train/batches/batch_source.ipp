#pragma once

#include "tenon/train/batches/batch_source.hpp"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "tenon/train/batches/batcher.hpp"

namespace tenon::detail {

/// All of a data set, for one process.
class LocalSource final : public BatchSource {
 public:
  TENON_COLD LocalSource(TrainingStep& step, Task task, std::unique_ptr<AnyDataset> data,
                         std::uint64_t& passes)
      : reader_{std::move(data), passes}, batcher_{step, task} {
    recipe = reader_.data().recipe;
    layout = reader_.data().layout;
  }

  void start(Index samples) override { batcher_.start(samples); }

  bool next() override {
    const auto asked = waited ? Clock::now() : Clock::time_point{};
    const bool more = reader_.next(shuffle, [&](const AnyElement& element) {
      if (waited) *waited += Clock::now() - asked;
      batcher_.add(element, reader_);
    });
    advanced = more ? 1 : 0;
    if (!more) batcher_.flush();
    return more;
  }

  [[nodiscard]] Index samples() const override { return batcher_.seen(); }
  [[nodiscard]] std::size_t size_hint() const override { return reader_.data().size_hint(); }
  [[nodiscard]] Bookmark bookmark() const override { return reader_.bookmark(); }
  void seek(const Bookmark& bookmark) override { reader_.seek(bookmark); }
  void hold() override { reader_.hold(); }

 private:
  DataReader reader_;
  Batcher batcher_;
};

TENON_COLD TENON_COMPILED std::unique_ptr<BatchSource> local_source(TrainingStep& step, Task task,
                                                                    std::unique_ptr<AnyDataset> data,
                                                                    std::uint64_t& passes) {
  return std::unique_ptr<BatchSource>{new LocalSource{step, task, std::move(data), passes}};
}

}  // namespace tenon::detail
