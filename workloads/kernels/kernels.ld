ENTRY(_start)

SECTIONS {
    . = 0x80000000;
    .text : { KEEP(*(.entry)) *(.text .text.*) }
    .kernels ALIGN(64) : { kernels = .; KEEP(*(.kernels)) kernels_end = .; }
    .data : { *(.rodata* .srodata* .data* .sdata* .bss* .sbss*) }
    /DISCARD/ : { *(.eh_frame*) }
}
