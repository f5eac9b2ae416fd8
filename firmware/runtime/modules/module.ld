/* A module, as a flat image that begins with a struct module_header. The build puts the manager's
 * symbols before this script, and `slot` and `slot_end` as offsets from the manager's image. */
ENTRY(module_start)

SECTIONS {
    . = slot;
    .text : {
        module_image = .;
        QUAD(slot) QUAD(module_start)
        QUAD(module_relocations) QUAD(module_relocations_end)
        QUAD(module_calls) QUAD(module_calls_end)
        *(.text .text.*)
    }
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
    .rela.dyn ALIGN(8) : { module_relocations = .; *(.rela*) module_relocations_end = .; }
    .dynsym : { *(.dynsym) }
    .dynstr : { *(.dynstr) }
    .hash : { *(.hash) }
    .gnu.hash : { *(.gnu.hash) }
    .data ALIGN(8) : {
        module_calls = .;
        KEEP(*(.calls))
        module_calls_end = .;
        *(.data .data.* .sdata .sdata.* .got)
    }
    .dynamic : { *(.dynamic) }
    .bss ALIGN(8) : { *(.bss .bss.* .sbss .sbss.*) }
    ASSERT(. + 64 <= slot_end, "the module and its signature outgrew their slot")
    /DISCARD/ : { *(.debug* .eh_frame* .interp) }
}
