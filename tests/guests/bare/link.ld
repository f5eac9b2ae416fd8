ENTRY(_start)

SECTIONS {
    . = 0x80000000;
    .text : { KEEP(*(.entry)) *(.text .text.*) }
    .htif ALIGN(4096) : { KEEP(*(.htif)) }
    .data ALIGN(4096) : { *(.rodata* .srodata* .data* .sdata* .bss* .sbss*) }
    /DISCARD/ : { *(.eh_frame*) }
}
