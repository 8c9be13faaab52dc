#pragma once

#include <initializer_list>

#include "tenon/train/batches/batch_source.hpp"
#include "tenon/train/fit_options.hpp"

// A Trainer's calls, without its types. Each claims the step, and is made by all the processes together.

namespace tenon::detail {

/// One of the things that may follow `fit`'s options.
struct FitExtra {
  DataRef validation{};
  AnyCallback callback{};
};

/// `optimised` says how the network's own kernels were compiled.
History fit(TrainingStep& step, DataRef data, const FitOptions& options,
            std::initializer_list<FitExtra> extras, bool optimised);
Logs evaluate(TrainingStep& step, DataRef data);
TENON_LAZY_ENTRY void recalibrate(TrainingStep& step, DataRef data);
void train_step(TrainingStep& step, const AnyElement& element);

}  // namespace tenon::detail

#if !defined(TENON_PRECOMPILED)
#include "tenon/train/loops.ipp"
#endif
