/* libc's debugging data names the folder that it was built in, which must not reach a result's key.
 * Zig's own option would strip the symbols too. */
SECTIONS { /DISCARD/ : { *(.debug*) } } INSERT AFTER .text;
