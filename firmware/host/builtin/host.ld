/* The addresses are HOST_BASE and DEVICE_TREE_BASE of common/layout.h. */
ENTRY(_start)

SECTIONS {
    . = 0x82000000;
    .text : { KEEP(*(.entry)) *(.text .text.*) }
    .data ALIGN(128) : { *(.rodata .rodata.* .srodata .srodata.* .data .data.* .sdata .sdata.*) }
    .designs ALIGN(8) : {
        designs_start = .;
        KEEP(*(.designs))
        designs_end = .;
    }
    .uncleared (NOLOAD) : { *(.bss.uncleared) }
    .bss ALIGN(128) : {
        bss_start = .;
        *(.bss .bss.* .sbss .sbss.*)
        . = ALIGN(8);
        bss_end = .;
    }
    .stacks (NOLOAD) : { *(.stacks) }
    ASSERT(. <= 0x82f00000, "the host reaches DEVICE_TREE_BASE")
    /DISCARD/ : { *(.debug* .eh_frame*) }
}
