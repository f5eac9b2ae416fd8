/* A module, as a flat image that begins with a struct module_header. The build puts two things
 * before this script: `slot`, its offset from the manager's image, and the manager's symbols. */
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
    /* MODULE_SIZE of common/layout.h, less the signature. */
    ASSERT(. - slot <= 0x8000 - 64, "the module outgrew MODULE_SIZE")
    /DISCARD/ : { *(.eh_frame* .interp) }
}
