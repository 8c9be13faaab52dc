#pragma once

#include "tenon/callbacks/resume.hpp"

#include <memory>

#include "tenon/train/training_run.hpp"

namespace tenon {
namespace detail {

TENON_LAZY class ResumeHooks final : public Hooks {
 public:
  explicit ResumeHooks(const Checkpoint& from) : Hooks{"resume"}, from_{from} {}
  TENON_COLD void on_start(TrainingRun& run) override { run.offer(from_); }

 private:
  const Checkpoint& from_;
};

}  // namespace detail

TENON_LAZY_ENTRY TENON_COLD std::unique_ptr<detail::Hooks> Resume::hooks(TrainingRun& /*run*/) const {
  return std::unique_ptr<detail::Hooks>{new detail::ResumeHooks<>{from}};
}

}  // namespace tenon
