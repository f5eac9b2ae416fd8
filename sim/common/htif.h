// The part of Spike's host-target interface that test programs use: exit, console output by
// character or by write(), and console input by character. Nothing here can reach a host file.
#pragma once

#include "models/settings.h"
#include "sim/common/console.h"
#include "sim/common/guest_memory.h"

namespace teesim {

class Htif {
public:
    Htif(const Settings &settings, GuestMemory ram, Console &console);

    // If that is what a word in tohost asks for.
    static std::optional<u64> exit_code_in(u64 request);

    bool has_request() const { return tohost.size && ram.read<u64>(tohost.base); }
    // Serves the command in tohost, if there is one, and gives the exit code if it asks to stop.
    std::optional<u64> serve();

    void transfer(auto &archive) { archive(awaits_character); }

    const Range tohost;       // empty if the firmware has none
    bool lacks_block = false; // the latest system call's arguments were not in RAM

private:
    void send_character();
    std::optional<u64> system_call(u64 block);

    const GuestMemory ram;
    Console &console;
    u64 fromhost;
    bool awaits_character = false;
};

} // namespace teesim
