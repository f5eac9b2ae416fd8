// What a user has attached to a run: GDB, a trace, both or neither. Only the instructions that they
// want leave the fast engine. This folder includes the harts, and what those include.
#pragma once

#include "sim/spike/debugging/commit_log.h"
#include "sim/spike/debugging/debugger.h"

namespace teesim {

class Debugging {
public:
    Debugging(const Settings &settings, Harts &harts) : harts(harts) {
        std::vector<Observer *> observers;
        if (settings.debug.listener)
            observers.push_back(&debugger.emplace(settings, harts));
        if (settings.debug.trace)
            observers.push_back(&log.emplace(settings.debug.trace));
        for (HartSlot &slot : harts.slots)
            slot.hart.observers = observers;
    }

    // Between stretches of instructions.
    void follow(bool in_region) {
        if (debugger)
            debugger->listen();
        if (!log)
            return;
        log->check();
        if (std::exchange(log->on, in_region) == in_region)
            return;
        for (HartSlot &slot : harts.slots)
            slot.hart.core.log_commits(in_region);
        harts.translate_again();
    }
    u64 next_due(u64 now) const { return debugger || log ? now + longest_stretch : Harts::never; }

    void end(const std::string &ending, std::optional<u64> exit_code) {
        if (log)
            log->flush();
        if (debugger)
            debugger->end(ending, exit_code);
    }

private:
    static constexpr u64 longest_stretch = 1 << 20; // in cycles

    Harts &harts;
    std::optional<Debugger> debugger;
    std::optional<CommitLog> log;
};

} // namespace teesim
