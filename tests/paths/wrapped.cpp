// The faults of tests/watch, compiled as C++ behind templates.
#include "wrappers.h"
// The wrappers come first.
#include "../watch/faulty.c"  // NOLINT(bugprone-suspicious-include)
