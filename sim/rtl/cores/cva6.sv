// CVA6 as cv64a6_imafdc_sv39, with its default sizes, on the bench's memory map.
module core import signals::*; (input logic clock, input to_core_t in, output from_core_t out);
    localparam u64 boot_rom = 'h1000, clint = 'h200_0000, uart = 'h1000_0000, ram = 'h8000_0000;

    function automatic ariane_pkg::ariane_cfg_t on_bench();
        ariane_pkg::ariane_cfg_t chosen = ariane_pkg::ArianeDefaultConfig;
        // No wider than they must be: the MMU garbles the address of a load from a superpage for
        // this check, and a load that seems to lie here waits until it is the oldest instruction.
        chosen.NonIdempotentAddrBase[1:0] = {clint, uart};
        chosen.NonIdempotentLength[1:0] = {64'h1_0000, 64'h1000};
        chosen.ExecuteRegionAddrBase[0] = boot_rom;
        chosen.ExecuteRegionLength[2] = ram;
        chosen.CachedRegionLength[0] = ram;
        return chosen;
    endfunction

    ariane_axi::req_t request;
    ariane_axi::resp_t response;
    // With no coprocessor to accept it, an unknown instruction is illegal.
    wire cvxif_pkg::cvxif_resp_t no_coprocessor = '{x_issue_ready: 1, default: 0};

    cva6 #(.ArianeCfg(on_bench())) cpu (
        .clk_i(clock), .rst_ni(!in.reset[0]), .boot_addr_i(boot_rom), .hart_id_i(0),
        .irq_i(0), .ipi_i(in.software_interrupt[0]), .time_irq_i(in.timer_interrupt[0]),
        .debug_req_i(0), .cvxif_req_o(), .cvxif_resp_i(no_coprocessor),
        .axi_req_o(request), .axi_resp_i(response)
    );
    memory_port port (.clock, .request, .response, .to_bench(out.port0), .from_bench(in.port0));
    assign out.port1 = '0;

    // The core would write a line to a file for each instruction.
    always @(posedge clock) if (in.reset[0]) $fclose(cpu.f);

    // A register as the instruction at that commit port would read it.
    function automatic u64 register(int number, int port);
        if (port == 1 && cpu.we_gpr_commit_id[0] && cpu.waddr_commit_id[0] == number)
            return cpu.wdata_commit_id[0];
        return cpu.issue_stage_i.i_issue_read_operands.i_ariane_regfile.mem[number];
    endfunction

    // Until an instruction traps, its `tval` holds its bits.
    function automatic retired_t retired(int port);
        return '{cpu.commit_ack[port] && !cpu.ex_commit.valid, cpu.commit_instr_id_commit[port].pc,
                 cpu.commit_instr_id_commit[port].ex.tval[31:0], register(10, port), register(11, port)};
    endfunction

    wire ariane_pkg::scoreboard_entry_t oldest = cpu.commit_instr_id_commit[0];
    wire divides = cpu.issue_stage_i.i_scoreboard.issue_cnt_q != 0 && !oldest.valid &&
                   oldest.op inside {ariane_pkg::FDIV, ariane_pkg::FSQRT};
    // The core pays no heed to an error on the bus. Its fetches have the identifier 0.
    wire bus_error = in.port0.read_valid && in.port0.read_error && in.port0.read_id != 0 ||
                     in.port0.write_valid && in.port0.write_error;
    // Under paging, the MMU's fault for a fetch that PMP denies is 8 bits too wide. The front end
    // does not know its cause, and runs whatever the cache puts out, which matters once it commits.
    wire ariane_pkg::icache_dreq_o_t fetched = cpu.icache_dreq_cache_if;
    u64 denied_page = '1;
    always_ff @(posedge clock)
        if (in.reset[0] || cpu.flush_ctrl_id) denied_page <= '1;
        else if (fetched.valid && fetched.ex.valid && fetched.ex.cause == riscv::INSTR_ACCESS_FAULT << 8)
            denied_page <= fetched.vaddr >> 12;
    function automatic logic was_denied(ariane_pkg::scoreboard_entry_t entry);
        return entry.valid && entry.pc + (entry.is_compressed ? 0 : 2) >> 12 == denied_page;
    endfunction
    wire denied = was_denied(oldest) || cpu.commit_ack[1] && was_denied(cpu.commit_instr_id_commit[1]);
    // Its AXI adapter puts the outcome of every SC in the lower word.
    wire lost_store = cpu.amo_resp.ack && cpu.amo_req.amo_op == ariane_pkg::AMO_SC &&
                      cpu.amo_resp.result == 0 && !port.stored;
    assign out.refusal = denied ? 3 : divides ? 1 : bus_error ? 2 : lost_store ? 4 : 0;

    // The bench reads the monitor's counters at a mark, when they may still be in the write buffer.
`define STORES cpu.ex_stage_i.lsu_i.i_store_unit.store_buffer_i
`define COMMITTING `STORES.speculative_queue_q[`STORES.speculative_read_pointer_q]
    assign out.store = '{`COMMITTING.address, `COMMITTING.data,
                         `STORES.commit_i && `COMMITTING.address >= ram ? `COMMITTING.be : 0};

    // Its mcycle goes on in wfi.
    wire skips = in.skipped != 0;
    always @(posedge skips) cpu.csr_regfile_i.cycle_q <= cpu.csr_regfile_i.cycle_q + in.skipped;

    always_comb begin
        out.retired0 = retired(0);
        out.retired1 = retired(1);
    end
    assign {out.awaited, out.timer_ticks} = '0;
    assign out.privilege = cpu.priv_lvl;
    assign out.trap = cpu.ex_commit.valid;
    assign out.cause = cpu.ex_commit.cause;
    assign out.trap_value = cpu.ex_commit.tval;
    assign out.trap_pc = oldest.pc;
    assign out.asleep = cpu.halt_csr_ctrl;
    assign out.events = '{
        l1i_misses: cpu.icache_miss_cache_perf,
        l1d_misses: cpu.dcache_miss_cache_perf,
        itlb_misses: cpu.itlb_miss_ex_perf,
        dtlb_misses: cpu.dtlb_miss_ex_perf,
        walks: cpu.itlb_miss_ex_perf || cpu.dtlb_miss_ex_perf,
        mispredictions: cpu.resolved_branch.valid && cpu.resolved_branch.is_mispredict
    };
endmodule
