// Rocket Chip's whole system: the tile, the buses, the CLINT and the boot ROM.
`define TILE system.tile_prci_domain.tile_reset_domain_tile
`define PORT(name, port, read_address) \
    .name``_ar_ready(1'b1), .name``_aw_ready(1'b1), .name``_w_ready(1'b1), \
    .name``_ar_valid(out.port.read.valid), .name``_ar_bits_id(out.port.read.id), \
    .name``_ar_bits_addr(read_address), .name``_ar_bits_len(out.port.read.length), \
    .name``_ar_bits_size(out.port.read.size), \
    .name``_aw_valid(out.port.write.valid), .name``_aw_bits_id(out.port.write.id), \
    .name``_aw_bits_addr(out.port.write.address), .name``_aw_bits_len(out.port.write.length), \
    .name``_aw_bits_size(out.port.write.size), \
    .name``_w_valid(out.port.data_valid), .name``_w_bits_data(out.port.data), \
    .name``_w_bits_strb(out.port.strobes), \
    .name``_r_ready(out.port.read_ready), .name``_b_ready(out.port.write_ready), \
    .name``_r_valid(in.port.read_valid[0]), .name``_r_bits_id(in.port.read_id[3:0]), \
    .name``_r_bits_data(in.port.data), .name``_r_bits_last(in.port.last[0]), \
    .name``_r_bits_resp({in.port.read_error[0], 1'b0}), \
    .name``_b_valid(in.port.write_valid[0]), .name``_b_bits_id(in.port.write_id[3:0]), \
    .name``_b_bits_resp({in.port.write_error[0], 1'b0})

module core import signals::*; (input logic clock, input to_core_t in, output from_core_t out);
    localparam ROM_TARGET = 'h10000000, BENCH_ROM = 'h1000, TIMER_PERIOD = 100;

    // The debug module never gets a clock. Its outputs are 0, as they are after a reset.
    logic [30:0] device_address;
    ExampleRocketSystem system (
        .clock, .reset(in.reset[0]), .resetctrl_hartIsInReset_0(in.reset[0]), .interrupts(8'b0),
        `PORT(mem_axi4_0, port0, out.port0.read.address),
        `PORT(mmio_axi4_0, port1, device_address),
        .l2_frontend_bus_axi4_0_ar_valid(1'b0), .l2_frontend_bus_axi4_0_aw_valid(1'b0),
        .l2_frontend_bus_axi4_0_w_valid(1'b0),
        .debug_clock(1'b0), .debug_reset(1'b0),
        .debug_clockeddmi_dmiClock(1'b0), .debug_clockeddmi_dmiReset(1'b0)
    );

    // Its ROM jumps to where our UART is. Only a fetch reads a burst from there.
    assign out.port1.read.address =
        device_address == ROM_TARGET && out.port1.read.length != 0 ? BENCH_ROM : device_address;

    assign out.retired0.valid = `TILE.core.csr_io_retire && !out.trap;
    assign out.retired0.pc = 64'(signed'(`TILE.core.wb_reg_pc));
    assign out.retired0.instruction = `TILE.core.wb_reg_inst;
    assign out.retired0.a0 = `TILE.core.rf[~5'd10];
    assign out.retired0.a1 = `TILE.core.rf[~5'd11];
    assign out.awaited = `TILE.core.r[11:10]; // the scoreboard
    assign out.privilege = `TILE.core.csr_io_status_prv;
    assign out.asleep = `TILE.core.csr.reg_wfi;

    // The CSR file raises ecall and ebreak itself, as they leave the pipeline.
    wire raises = `TILE.core.csr.insn_call | `TILE.core.csr.insn_break;
    assign out.trap = `TILE.core.csr_io_exception | raises;
    assign out.cause = `TILE.core.csr.cause;
    assign out.trap_value = 64'(signed'(`TILE.core.csr_io_tval));
    assign out.trap_pc = out.retired0.pc;

    assign out.timer_ticks = system.clint.timecmp_0 > system.clint.time_ ?
        system.clint.timecmp_0 - system.clint.time_ : 0;
    // Its mcycle stands still in wfi.
    always @(negedge clock)
        if (in.skipped != 0) system.clint.time_ <= system.clint.time_ + in.skipped / TIMER_PERIOD;

    assign out.store.address = `TILE.dcache.s2_req_addr;
    assign out.store.data = `TILE.dcache.pstore1_storegen_data;
    assign out.store.strobes = `TILE.dcache._pstore1_merge_T_2 ? `TILE.dcache.pstore1_mask : 0;

    localparam ACQUIRE = 6, TO_TRUNK = 2; // TileLink; the latter is for a line that the cache has
    wire dtlb_miss = `TILE.ptw.io_requestor_0_req_valid & `TILE.ptw.io_requestor_0_req_ready;
    wire itlb_miss = `TILE.ptw.io_requestor_1_req_valid & `TILE.ptw.io_requestor_1_req_ready &
        `TILE.ptw.io_requestor_1_req_bits_valid;
    assign out.events.l1i_misses = `TILE.frontend.icache.refill_fire;
    assign out.events.l1d_misses = `TILE.dcache.auto_out_a_valid && `TILE.dcache.auto_out_a_ready &&
        `TILE.dcache.auto_out_a_bits_opcode == ACQUIRE &&
        `TILE.dcache.auto_out_a_bits_param != TO_TRUNK;
    assign out.events.itlb_misses = itlb_miss;
    assign out.events.dtlb_misses = dtlb_miss;
    assign out.events.walks = itlb_miss || dtlb_miss;
    assign out.events.mispredictions =
        `TILE.core.take_pc_mem && `TILE.core.mem_cfi && !`TILE.core.take_pc_wb;
endmodule
