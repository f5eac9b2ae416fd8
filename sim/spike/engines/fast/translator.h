// Makes x86-64 code for a block. The code computes values and takes the settled shortcuts, and
// leaves every event that would change a model to the slow paths.
#pragma once

#include "sim/spike/engines/fast/assembler.h"
#include "sim/spike/engines/fast/block_timing.h"

namespace teesim {

class Translator {
public:
    Translator(const Hart &hart, const Frame &frame, const BlockTiming &timing,
               SlowPaths slow_paths);

    HostCode translate(Block &block);
    // Lets a settled branch or jump go straight on to `next`, which is in the same page.
    static void link(Block &block, bool taken, const Block &next);

    // For a BlockTiming. The first stores the step's physical address in the Frame. The second
    // finishes a block whose cycles are known, unless `busy` points to anything but 0.
    void note_address(const BlockStep &step);
    void shortcut_exit(Block &block, bool taken, const u32 *busy);

    bool full() const;
    void clear();

    void (*enter)(HostCode) = nullptr;

private:
    // Jumps that will all go to one place.
    struct Jumps {
        void add(u8 *jump) { listed[count++] = jump; }
        void aim(const u8 *target) const {
            for (unsigned index = 0; index < count; ++index)
                x86::Assembler::aim(listed[index], target);
        }

        std::array<u8 *, 5> listed{};
        unsigned count = 0;
    };

    struct Detour {
        Jumps jumps;
        u64 function, argument;
        const u8 *resume;
        Line line = no_line; // a second argument
    };

    void fetch_line(const BlockStep &step, Line line);
    void arithmetic(const Step &step);
    void access(const BlockStep &step);
    void transfer(const Step &step);
    void end(Block &block);
    void direct_exit(Block &block, bool taken);
    void finish(const Block &block);
    void call_out(u64 function, u64 argument);
    void leave_if_refused();
    void load_copies();

    x86::Address in_hart(const void *member) const;
    x86::Address home(u8 reg) const;
    void apply(x86::Mnemonic opcode, x86::Width width, x86::Register target, u8 reg);
    void read(x86::Register target, u8 reg);
    void write(u8 reg, x86::Register source);
    void write_constant(u8 reg, u64 value);

    const Hart &hart;
    const Frame &frame;
    const BlockTiming &timing;
    SlowPaths slow_paths;
    LazyArray<u8> buffer;
    x86::Assembler code;
    HostCode leave = nullptr;
    std::vector<Detour> detours; // emitted after the block, out of the way
};

} // namespace teesim
