// What passes between the bench and a core in one cycle. signals.sv has the same fields in the same
// order, and each has 64 bits, so that no code has to name them all to carry them across.
#pragma once

#include <array>

#include "models/support/types.h"

namespace teesim {

// AXI4 with 64 bits of data. Bursts increment. The bench is always ready.
struct AxiAddress {
    u64 valid, id, address;
    u64 length, size; // the beats less one, and the logarithm of each one's bytes
};
struct AxiRequest {
    AxiAddress read, write;
    u64 data_valid, data, strobes;
    u64 read_ready, write_ready; // for a response
};
struct AxiResponse {
    u64 read_valid, read_id, data, last, read_error;
    u64 write_valid, write_id, write_error;
};

// An instruction that completes, without a trap.
struct Retired {
    u64 valid, pc, instruction;
    u64 a0, a1; // as it would read them: a mark's operands
};

// A store that a write-back cache takes. The bench copies it, so that its RAM is up to date.
struct Store {
    u64 address, data, strobes; // as on a port
};

// How many of each happen in this cycle.
struct Events {
    u64 l1i_misses, l1d_misses, itlb_misses, dtlb_misses, walks, mispredictions;
};

struct FromCore {
    std::array<AxiRequest, 2> ports; // each reaches all of memory and every device
    std::array<Retired, 2> retired;  // the older first
    u64 awaited;   // bit 0 for a0, bit 1 for a1: its value comes in a later cycle, in retired[0]
    u64 privilege; // 0, 1 or 3, of what retires
    u64 trap, cause, trap_value, trap_pc; // after what retires; the cause is as in mcause
    u64 asleep;                           // in wfi
    u64 refusal;     // if not 0, which of its `refusals` the instruction at trap_pc meets, from 1
    u64 timer_ticks; // of a CLINT of its own: how many are left until that interrupts
    Store store;
    Events events;
};

// The core sees these from the next cycle on.
struct ToCore {
    u64 reset;
    std::array<AxiResponse, 2> ports;
    u64 timer_interrupt, software_interrupt; // from the bench's CLINT
    u64 skipped; // cycles of sleep that were not simulated, for whatever would have counted them
};

// The model that Verilator has made. After its reset it fetches from the bench's ROM, at 0x1000.
class Core {
public:
    Core();
    ~Core();
    Core(const Core &) = delete;
    Core &operator=(const Core &) = delete;

    const FromCore &tick(const ToCore &inputs);

private:
    struct Model;
    Model *model;
    FromCore outputs{};
};

} // namespace teesim
