// CVA6 as cv64a6_imafdc_sv39, with its default sizes, on the bench's memory map.
module core import signals::*; (input logic clock, input to_core_t in, output from_core_t out);
    localparam u64 boot_rom = 'h1000, ram = 'h8000_0000;

    function automatic ariane_pkg::ariane_cfg_t on_bench();
        ariane_pkg::ariane_cfg_t chosen = ariane_pkg::ArianeDefaultConfig;
        chosen.NonIdempotentAddrBase[0] = 2 * boot_rom;
        chosen.NonIdempotentLength[0] = ram - 2 * boot_rom;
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

    always_comb begin
        out.retired0 = retired(0);
        out.retired1 = retired(1);
    end
    assign out.awaited = 0;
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
