// What runs a hart's instructions. This folder includes only hart/ and what that includes.
#pragma once

namespace teesim {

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

} // namespace teesim
