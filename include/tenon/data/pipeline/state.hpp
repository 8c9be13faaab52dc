#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "tenon/core/dataset.hpp"
#include "tenon/core/random.hpp"
#include "tenon/data/pipeline/stage.hpp"

namespace tenon::detail {

/// What the copies of a pipeline share, but for its stages, which a derived class adds.
class PipelineState : public Owned {
 public:
  /// Takes over a state that was made with `new`.
  static std::shared_ptr<PipelineState> share(PipelineState* state, std::string recipe);

  PipelineState();
  ~PipelineState() override;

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
