// What runs a hart's instructions. This folder includes only hart/ and what that includes.
#pragma once

#include <memory>

namespace teesim {

class Hart;
struct SharedCode;

class Engine {
public:
    virtual ~Engine() = default;

    // Runs to the first checkpoint at or after the hart's deadline. Checkpoints follow control
    // transfers, system instructions, marks, traps, device accesses and the end of a page, and come
    // before a watched pc.
    virtual void run() = 0;

    // Waits for every instruction in flight, as before an interrupt.
    virtual void drain() = 0;
};

// Null if the fast engine cannot run this hart.
std::unique_ptr<Engine> make_fast_engine(Hart &hart, SharedCode &code);

} // namespace teesim
