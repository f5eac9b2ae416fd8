// The translator's parts, each in a file of its own. `index` is the step's, in its block. Those
// that can fail do so, with nothing emitted, for an instruction that is left to Spike.
#pragma once

#include "sim/spike/engines/fast/host/emitter.h"

namespace teesim::x86 {

// thunks.cc
Thunks emit_thunks(Emitter &code, const SlowPaths &paths);

// integer.cc
void emit_arithmetic(Emitter &code, const Step &step);
bool emit_divide(Emitter &code, const Step &step, u32 index);

// floating_point.cc
bool emit_floating_point(Emitter &code, const Step &step, u32 index);

// accesses.cc
void emit_page_check(Emitter &code, const Step &first);
void emit_fetch(Emitter &code, Line line, u32 index);
void emit_access(Emitter &code, const Step &step, u32 index);

// dataflow.cc
std::vector<GroupCode> emit_dataflow(Emitter &code, std::span<const Step> steps);

// exits.cc
NearJumps emit_exits(Emitter &code, const Block &block);

} // namespace teesim::x86
