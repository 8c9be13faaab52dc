#pragma once

#include "tenon/core/random.hpp"
#include "tenon/core/weights.hpp"
#include "tenon/data/arrays/mnist.hpp"

/// Compiled by nvcc. Weights belong to no backend, so they are all that the two halves exchange.
tenon::Weights<> train_on_gpu(const tenon::Mnist& mnist, int epochs, tenon::Seed seed);
