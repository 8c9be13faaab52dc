#pragma once

// The backend that the others are tested against.

#include "tenon/backend/reference/policy.hpp"
