#pragma once

// Keras's files, both ways: load_keras and save_keras. Link `tenon::keras`.

#include "tenon/interop/keras/load.hpp"
#include "tenon/interop/keras/save.hpp"
