#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "tenon/core/config.hpp"
#include "tenon/core/error.hpp"
#include "tenon/data/pipeline/state.hpp"

namespace tenon::detail {

TENON_LAZY_ENTRY PipelineState::PipelineState(std::string&& steps) : recipe{std::move(steps)} {
  start_epoch(0);
}

TENON_COMPILED PipelineState::~PipelineState() = default;

TENON_COLD TENON_COMPILED void PipelineState::start_epoch(std::uint64_t epoch) { restore({epoch}); }

TENON_COLD TENON_COMPILED void PipelineState::restore(const Position& position) {
  Start::check(!position.empty());
  start_ = reached = position;
}

TENON_COLD TENON_COMPILED Start PipelineState::begin_pass() {
  reached = std::exchange(start_, {start_.front() + 1});
  return Start{
      reached.front(), std::exchange(shuffle, std::nullopt), {reached.data() + 1, reached.size() - 1}};
}

TENON_COLD TENON_COMPILED void PipelineState::prepend_recipe(const std::string& earlier) {
  recipe = text(earlier, earlier.empty() || recipe.empty() ? "" : " | ", recipe);
}

}  // namespace tenon::detail
