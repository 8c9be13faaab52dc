#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "tenon/core/config.hpp"
#include "tenon/core/dataset.hpp"
#include "tenon/core/random.hpp"
#include "tenon/data/pipeline/stage.hpp"

namespace tenon::detail {

/// What the copies of a pipeline share, but for its stages, which a derived class adds.
class PipelineState {
 public:
  TENON_LAZY_ENTRY TENON_COLD explicit PipelineState(std::string&& steps);
  ~PipelineState();

  void start_epoch(std::uint64_t epoch);
  void restore(const Position& position);
  /// Where this pass starts. It views `reached`. The next pass then starts the next epoch.
  Start begin_pass();
  void prepend_recipe(const std::string& earlier);

  std::string recipe;
  Position reached;               ///< The epoch, then whatever the cursors saved.
  std::optional<Random> shuffle;  ///< For the next pass only.
  std::shared_ptr<void> latest;   ///< So that `const auto& first = *data.begin()` outlives the iterator.

 private:
  Position start_;
};

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/data/pipeline/state.ipp"
#endif
