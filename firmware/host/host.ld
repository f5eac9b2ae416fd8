/* The address is HOST_BASE of common/layout.h. */
ENTRY(_start)

SECTIONS {
    . = 0x82000000;
    .text : { KEEP(*(.entry)) *(.text .text.*) }
    .data ALIGN(128) : { *(.rodata .rodata.* .srodata .srodata.* .data .data.* .sdata .sdata.*) }
    .bss ALIGN(128) : {
        bss_start = .;
        *(.bss .bss.* .sbss .sbss.*)
        . = ALIGN(8);
        bss_end = .;
    }
    .stacks (NOLOAD) : { *(.stacks) }
    /DISCARD/ : { *(.eh_frame*) }
}
