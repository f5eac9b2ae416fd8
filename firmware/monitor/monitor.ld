/* The addresses are MONITOR_BASE, HYPERVISOR_BASE and HOST_BASE of common/layout.h. */
ENTRY(_start)

SECTIONS {
    . = 0x80000000;
    .firmware : { KEEP(*(.firmware)) }
    . = DEFINED(launch) ? 0x80100000 : .;
    .text : { KEEP(*(.entry)) *(.text .text.*) }
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
    .settings ALIGN(8) : {
        settings_start = .;
        KEEP(*(.settings))
        settings_end = .;
    }
    .htif ALIGN(4096) : { KEEP(*(.htif)) }
    .data ALIGN(4096) : {
        counters_start = .;
        KEEP(*(.counters.harts))
        KEEP(*(.counters))
        counters_end = .;
        *(.data .data.* .sdata .sdata.*)
    }
    image_end = .;
    .uncleared (NOLOAD) : { *(.bss.uncleared) }
    .bss ALIGN(64) : {
        bss_start = .;
        *(.bss .bss.* .sbss .sbss.*)
        . = ALIGN(64);
        bss_end = .;
    }
    tables_start = .;

    . = 0x82000000;
    .host : { KEEP(*(.host)) }
    host_size = SIZEOF(.host);
    /DISCARD/ : { *(.debug* .eh_frame*) }
}
