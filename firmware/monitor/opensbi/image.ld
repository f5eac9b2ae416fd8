/* OpenSBI's stacks and heap follow _fw_end. The monitor's tables begin where a loader puts the
 * kernel, which is moved before they are touched. */
ENTRY(_start)

PHDRS { image PT_LOAD; } /* of which the tables are no part, or a loader would avoid them */

SECTIONS {
    . = 0x80000000;
    _fw_start = .;
    .text : { KEEP(*(.entry)) *(.text .text.*) } :image
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
    .settings ALIGN(8) : {
        settings_start = .;
        KEEP(*(.settings))
        settings_end = .;
    }
    /* It is linked where it runs, and so has nothing to relocate. */
    __rel_dyn_start = .;
    __rel_dyn_end = .;

    /* OpenSBI protects its two halves with a NAPOT entry each. */
    .htif ALIGN(1 << LOG2CEIL(. - _fw_start)) : {
        _fw_rw_start = .;
        KEEP(*(.htif))
    }
    .data ALIGN(4096) : {
        counters_start = .;
        KEEP(*(.counters.harts))
        KEEP(*(.counters))
        counters_end = .;
        *(.data .data.* .sdata .sdata.* .readmostly.data .got)
    }
    .opensbi_bss ALIGN(8) (NOLOAD) : {
        _bss_start = .;
        *.a:*(.bss .bss.* .sbss .sbss.*)
        . = ALIGN(4096);
        _bss_end = .;
    }
    _fw_end = .;
    ASSERT(. <= 0x80180000, "OpenSBI has no room left for its stacks")

    .uncleared 0x80200000 (NOLOAD) : { *(.bss.uncleared) } :NONE
    .bss ALIGN(64) (NOLOAD) : {
        bss_start = .;
        *(.bss .bss.* .sbss .sbss.*)
        . = ALIGN(64);
        bss_end = .;
    } :NONE
    tables_start = .;
    /DISCARD/ : { *(.debug* .eh_frame*) }
}
