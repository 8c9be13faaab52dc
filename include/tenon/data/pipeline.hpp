#pragma once

// Data sets, and the adaptors that compose with `|`. docs/pipelines.md describes them.

#include "tenon/data/pipeline/adaptor.hpp"
#include "tenon/data/pipeline/adaptors/batch.hpp"
#include "tenon/data/pipeline/adaptors/check_finite.hpp"
#include "tenon/data/pipeline/adaptors/interleave.hpp"
#include "tenon/data/pipeline/adaptors/map.hpp"
#include "tenon/data/pipeline/adaptors/prefetch.hpp"
#include "tenon/data/pipeline/adaptors/repeat.hpp"
#include "tenon/data/pipeline/adaptors/shard.hpp"
#include "tenon/data/pipeline/adaptors/shuffle.hpp"
#include "tenon/data/pipeline/adaptors/split.hpp"
#include "tenon/data/pipeline/adaptors/take.hpp"
#include "tenon/data/pipeline/windows.hpp"
