// Runs blocks of host code. It gives exactly the reference engine's state, cycles and counters, and
// hands that engine whatever is rare: misaligned and device accesses, stores to code, instructions
// that cross a page or lie in one of uneven rights or tweaks, misses in the tweak cache, and any
// access that the isolation checker might object to.
#pragma once

#include "sim/spike/engines/fast/code_cache.h"

namespace teesim {

// Null if the fast engine cannot run this hart. The first hart's makes `code`, which all share.
std::unique_ptr<Engine> make_fast_engine(Hart &hart, Frame &frame,
                                         std::unique_ptr<CodeCache> &code);

} // namespace teesim
