// Finds the line of a plug-in's source that a signal has interrupted.
#pragma once

#include <cstdint>
#include <string>

namespace teesim {

// Call it once before any signal, since the first call loads the unwinder.
void prepare_backtraces();

// From a signal's handler, with the pc that it interrupted. Gives FILE:LINE for the innermost call
// in the library's own source, or nothing if none is on the stack.
std::string source_line(const std::string &library, std::uintptr_t pc);

} // namespace teesim
