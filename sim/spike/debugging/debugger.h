// Serves GDB's remote protocol. Each hart is a thread, and while one is stopped all are.
//
// It reads two files of the folder: gdb.program names the firmware, and gdb.libraries lists every
// image in GDB's XML.
#pragma once

#include <set>

#include "sim/spike/debugging/connection.h"
#include "sim/spike/harts.h"

namespace teesim {

class Debugger final : public Observer {
public:
    // Waits for GDB, and stops at the first instruction.
    Debugger(const Settings &settings, Harts &harts);

    bool wants(Range code) const override;
    void before(Hart &hart, const Step &step) override;
    void trapping(Hart &hart, Trap trap) override;

    // The machine calls this now and then, so that Ctrl-C is noticed.
    void listen();
    // Unless the guest has exited, GDB may first look at the machine.
    void end(const std::string &ending, std::optional<u64> exit_code);

private:
    enum Point : u8 { Software, Hardware, Write, Read, Either }; // as the protocol numbers them
    struct Watchpoint {
        Point kind;
        u64 address, size;
        auto operator<=>(const Watchpoint &) const = default;
    };

    std::optional<std::string> watchpoint_hit(const Hart &hart, const Step &step) const;
    void say(const std::string &text) const;
    void stop(Hart &hart, u8 signal, const std::string &details = "");
    bool resumes(std::string_view packet);
    std::string answer(const std::string &packet);
    std::string answer_query(const std::string &packet) const;
    std::string set_point(const std::string &packet);
    std::string read_memory(const std::string &packet) const;
    std::string write_memory(const std::string &packet) const;
    Hart *hart_of(u64 thread) const;

    Harts &harts;
    const u64 firmware_offset;
    std::unique_ptr<Connection> gdb; // until it has gone
    bool awaits_stop = false;        // GDB has resumed the machine, and not just connected
    std::string last_stop;
    Hart *selected;

    std::multiset<u64> breakpoints;
    std::multiset<Watchpoint> watchpoints;
    bool interrupted = false;
    // A bit for each hart. One that GDB has not resumed runs all the same, or cycles would change,
    // but never stops. One that is to step may first have to begin its instruction.
    u64 resumed = ~u64{0}, stepping = ~u64{0}, begun = ~u64{0};
};

} // namespace teesim
