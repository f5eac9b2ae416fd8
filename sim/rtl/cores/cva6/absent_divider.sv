// The package lacks the floating-point unit's divider, which was a submodule of a submodule. This
// fills its place so that the rest compiles. It never answers: the wrapper refuses a run that uses it.
module div_sqrt_top_mvp (
    input logic Clk_CI, Rst_RBI, Div_start_SI, Sqrt_start_SI, Kill_SI,
    input logic [63:0] Operand_a_DI, Operand_b_DI,
    input logic [2:0] RM_SI,
    input logic [5:0] Precision_ctl_SI,
    input logic [1:0] Format_sel_SI,
    output logic [63:0] Result_DO,
    output logic [4:0] Fflags_SO,
    output logic Ready_SO, Done_SO
);
    assign {Result_DO, Fflags_SO, Done_SO} = '0;
    assign Ready_SO = 1;
endmodule
