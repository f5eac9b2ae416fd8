/* The manager, as a position-independent flat image. The limit is MANAGER_SIZE of common/layout.h. */
ENTRY(_start)

SECTIONS {
    . = 0;
    .text : { image_start = .; KEEP(*(.entry)) *(.text .text.*) }
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
    .rela.dyn ALIGN(8) : { relocations_start = .; *(.rela*) relocations_end = .; }
    .dynsym : { *(.dynsym) }
    .dynstr : { *(.dynstr) }
    .hash : { *(.hash) }
    .gnu.hash : { *(.gnu.hash) }
    .data ALIGN(128) : {
        calls_start = .;
        KEEP(*(.calls))
        calls_end = .;
        *(.data .data.* .sdata .sdata.* .got)
    }
    .dynamic : { *(.dynamic) }
    .bss ALIGN(512) : {
        bss_start = .;
        *(.bss .bss.* .sbss .sbss.*)
        . = ALIGN(8);
        bss_end = .;
    }
    ASSERT(. <= 0x24000, "the manager outgrew MANAGER_SIZE")
    /DISCARD/ : { *(.debug* .eh_frame* .interp) }
}
