// Linked with train.cpp, which includes some of the same definitions.
#include <tenon/cpu.hpp>
#include <tenon/data.hpp>
#include <tenon/tenon.hpp>
