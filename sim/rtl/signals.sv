// The fields of signals.h, which says what they mean, and the module that Verilator starts from.
//
// Each file in cores/ wraps one unmodified core as
//
//   module core import signals::*; (input logic clock, input to_core_t in, output from_core_t out);
package signals;
    typedef logic [63:0] u64;

    typedef struct packed {u64 valid, id, address, length, size;} axi_address_t;
    typedef struct packed {
        axi_address_t read, write;
        u64 data_valid, data, strobes;
        u64 read_ready, write_ready;
    } axi_request_t;
    typedef struct packed {
        u64 read_valid, read_id, data, last, read_error;
        u64 write_valid, write_id, write_error;
    } axi_response_t;

    typedef struct packed {u64 valid, pc, instruction, a0, a1;} retired_t;
    typedef struct packed {u64 address, data, strobes;} store_t;
    typedef struct packed {
        u64 l1i_misses, l1d_misses, itlb_misses, dtlb_misses, walks, mispredictions;
    } events_t;

    typedef struct packed {
        axi_request_t port0, port1;
        retired_t retired0, retired1;
        u64 awaited;
        u64 privilege;
        u64 trap, cause, trap_value, trap_pc;
        u64 asleep;
        u64 refusal;
        u64 timer_ticks;
        store_t store;
        events_t events;
    } from_core_t;

    typedef struct packed {
        u64 reset;
        axi_response_t port0, port1;
        u64 timer_interrupt, software_interrupt;
        u64 skipped;
    } to_core_t;
endpackage

// With its inputs in registers, Verilator works out the core's logic only once in a cycle.
module top import signals::*; (input logic clock, input to_core_t in, output from_core_t out);
    to_core_t held;
    always_ff @(posedge clock) held <= in;
    core core (.clock, .in(held), .out);
endmodule
