"""A core's own RTL under Verilator, in our test bench."""
