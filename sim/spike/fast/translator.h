// Makes x86-64 code for a block. The code computes values and takes the settled shortcuts; it knows
// nothing of time, and leaves every event that a model must see to the slow paths.
#pragma once

#include "sim/spike/fast/assembler.h"
#include "sim/spike/fast/block.h"

namespace teesim {

class Translator {
public:
    Translator(const Hart &hart, SlowPaths slow_paths);

    HostCode translate(const Block &block);
    bool full() const;
    void clear();

private:
    struct Detour {
        std::vector<u8 *> jumps;
        u64 function, argument;
        const u8 *resume;
        u32 completed;
    };

    void fetch_line(Line line);
    void arithmetic(const Step &step);
    void access(const Step &step, u32 completed);
    void transfer(const Step &step);
    void compute(const Step &step, u32 completed);
    void end(const Step &last);
    void call_out(u64 function, u64 argument);
    void leave_if_refused(u32 completed, const u8 *resume);
    void load_frame();

    x86::Address home(u8 reg) const;
    void read(x86::Register target, u8 reg);
    void write(u8 reg, x86::Register source);
    void write_constant(u8 reg, u64 value);

    const Hart &hart;
    SlowPaths slow_paths;
    LazyArray<u8> buffer;
    x86::Assembler code;
    const u8 *trampoline = nullptr;
    std::vector<Detour> detours; // emitted after the block, out of the way
};

} // namespace teesim
