/* What is loaded with the monitor, as flat images: the build names their files. */
    .section .host, "ax"
    .incbin HOST_IMAGE

#ifdef HYPERVISOR
    .section .firmware, "ax"
    .globl _start
_start:
    .incbin FIRMWARE_IMAGE
#endif
