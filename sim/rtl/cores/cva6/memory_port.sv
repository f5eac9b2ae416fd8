// Joins CVA6's AXI port to the bench's. CVA6 leaves its atomics to the memory system, and the bench
// has plain reads and writes, so they are carried out here. The core sends one only when no other
// data access is in flight, and is the only master.
module memory_port import signals::*, axi_pkg::*; (
    input logic clock,
    input ariane_axi::req_t request,
    output ariane_axi::resp_t response,
    output axi_request_t to_bench,
    input axi_response_t from_bench
);
    // The core marks its atomics with the first. It expects no answer to the second.
    localparam u64 atomic_id = 3, result_id = 4;

    ariane_axi::aw_chan_t amo;
    ariane_axi::w_chan_t operand;
    logic amo_pending = 0, reserved = 0, stored = 0;
    u64 reservation;

    wire starts_amo = request.aw_valid && request.aw.atop != 0;
    wire ends_amo = amo_pending && from_bench.read_valid[0] && from_bench.read_id == atomic_id;
    wire conditional = request.aw_valid && request.aw.lock;
    wire may_store = reserved && reservation == request.aw.addr;

    // A word is worked on in the upper half, where it compares and overflows as a doubleword does.
    function automatic u64 result_of(u64 loaded);
        u64 mask = amo.size == 3 ? '1 : 64'hffff_ffff << 32;
        int shift = amo.size == 3 || amo.addr[2] ? 0 : 32;
        u64 a = loaded << shift & mask, b = operand.data << shift & mask, result;
        case (amo.atop[2:0])
            ATOP_ADD: result = amo.atop == ATOP_ATOMICSWAP ? b : a + b;
            ATOP_CLR: result = a & ~b;
            ATOP_EOR: result = a ^ b;
            ATOP_SET: result = a | b;
            ATOP_SMAX: result = $signed(a) > $signed(b) ? a : b;
            ATOP_SMIN: result = $signed(a) < $signed(b) ? a : b;
            ATOP_UMAX: result = a > b ? a : b;
            ATOP_UMIN: result = a < b ? a : b;
        endcase
        return result >> shift;
    endfunction

    always_ff @(posedge clock) begin
        if (starts_amo) {amo_pending, amo, operand} <= {1'b1, request.aw, request.w};
        if (ends_amo) amo_pending <= 0;
        if (request.ar_valid && request.ar.lock) {reserved, reservation} <= {1'b1, request.ar.addr};
        if (conditional) {reserved, stored} <= {1'b0, may_store};
    end

    always_comb begin
        to_bench.read = '{request.ar_valid, request.ar.id, request.ar.addr, request.ar.len, request.ar.size};
        to_bench.write = '{request.aw_valid && !starts_amo, request.aw.id, request.aw.addr, 0, request.aw.size};
        to_bench.data = request.w.data;
        to_bench.strobes = conditional && !may_store ? 0 : request.w.strb;
        if (starts_amo) to_bench.read = '{1, atomic_id, request.aw.addr, 0, request.aw.size};
        if (ends_amo) begin
            to_bench.write = '{1, result_id, amo.addr, 0, amo.size};
            to_bench.data = result_of(from_bench.data);
            to_bench.strobes = operand.strb;
        end
        to_bench.data_valid = to_bench.write.valid;
        to_bench.read_ready = request.r_ready;
        to_bench.write_ready = request.b_ready;
    end

    assign response = '{
        aw_ready: 1, ar_ready: 1, w_ready: 1,
        r_valid: from_bench.read_valid[0],
        r: '{id: from_bench.read_id, data: from_bench.data, last: from_bench.last[0], default: 0},
        b_valid: from_bench.write_valid[0] && from_bench.write_id != result_id,
        b: '{id: from_bench.write_id, resp: stored ? RESP_EXOKAY : RESP_OKAY, default: 0}
    };
endmodule
