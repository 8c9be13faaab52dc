#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/core/random.hpp"
#include "tenon/data/pipeline/adaptor.hpp"
#include "tenon/data/pipeline/select.hpp"

namespace tenon {

struct InterleaveOptions {
  std::size_t width = 4;       ///< How many files are open at once.
  std::optional<Seed> seed{};  ///< If given, the files come in a new order each epoch.
};

namespace detail {

using Paths = std::vector<std::filesystem::path>;

TENON_LAZY_ENTRY TENON_COLD void check_exist(const Paths& files);

template <class Open>
struct Interleaving : SourceStage {
  using Inner =
      decltype(settled(stage_of(std::declval<Open&>()(std::declval<const std::filesystem::path&>()))));

  std::shared_ptr<Open> open;
  Paths files;
  InterleaveOptions options;

  [[nodiscard]] bool reorders() const { return options.seed.has_value(); }
  [[nodiscard]] static std::size_t size_hint() { return 0; }
  [[nodiscard]] DataLayout layout() const { return {reorders() ? Order::shuffled : Order::fixed}; }

  /// An open file.
  struct Lane {
    std::uint64_t place;  // In this epoch's order of files.
    std::shared_ptr<const std::string> name;
    Inner stage;
    CursorOf<Inner> cursor;

    Lane(Open& open, const std::filesystem::path& file, std::uint64_t at, Start& start)
        : place{at},
          name{source_name(file.string())},
          stage{settled(stage_of(open(file)))},
          cursor{stage, start} {}
  };

  class Cursor {
   public:
    Cursor(const Interleaving& stage, Start& start)
        : stage_{&stage}, epoch_{start.epoch()}, opened_{start.read(stage.files.size())} {
      for (auto count = start.read(std::min<std::uint64_t>(opened_, stage.options.width)); count > 0;
           --count) {
        const std::uint64_t place = start.read(opened_ - 1);
        lanes_.push_back(open(place, start));
      }
    }

    // The lanes form a queue: the first gives an element, and goes to the back.
    std::optional<Ready<YieldOf<Inner>>> next() {
      while (true) {
        while (lanes_.size() < stage_->options.width && opened_ < stage_->files.size()) {
          Start start{epoch_};
          lanes_.push_back(open(opened_++, start));
        }
        if (lanes_.empty()) return std::nullopt;
        Lane& lane = *lanes_.front();
        if (auto job = lane.cursor.next()) {
          auto ready = finish(std::move(*job));  // The job would outlive its file's stage.
          if (!ready.from.source) ready.from.source = lane.name;
          std::rotate(lanes_.begin(), lanes_.begin() + 1, lanes_.end());
          return ready;
        }
        lanes_.erase(lanes_.begin());
      }
    }

    void save(Position& position) const {
      position.insert(position.end(), {opened_, lanes_.size()});
      for (const auto& lane : lanes_) {
        position.push_back(lane->place);
        lane->cursor.save(position);
      }
    }

   private:
    std::unique_ptr<Lane> open(std::uint64_t place, Start& start) const {
      const Paths& files = stage_->files;
      const auto& seed = stage_->options.seed;
      const auto index =
          seed ? permute(random_for(Use::interleave, *seed).fork(epoch_), place, files.size()) : place;
      // Each file has an epoch of its own, or all of them would draw the same random numbers.
      return std::make_unique<Lane>(*stage_->open, files[index], place,
                                    start.in_epoch(epoch_ * files.size() + index));
    }

    const Interleaving* stage_;
    std::uint64_t epoch_, opened_;
    std::vector<std::unique_ptr<Lane>> lanes_;
  };
};

}  // namespace detail

/// Takes one element in turn from each of several files. `open(path)` returns a file's range. Every file is
/// checked to exist now.
template <class Open, std::ranges::input_range Files = std::initializer_list<std::filesystem::path>>
auto interleave(Files&& files, Open open, const InterleaveOptions& options = {}) {
  detail::check_positive(options.width, "interleave: the width");
  detail::Paths paths;
  for (const auto& file : files) paths.emplace_back(file);
  detail::check_exist(paths);
  return Pipeline{detail::Interleaving<Open>{{}, detail::share(std::move(open)), std::move(paths), options},
                  detail::text("interleave(width ", options.width,
                               options.seed ? ", " + detail::seed_text(*options.seed) : "", ')')};
}

}  // namespace tenon

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/pipeline/adaptors/interleave.ipp"
#endif
