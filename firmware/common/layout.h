/* The memory map. Devices are where QEMU's virt machine and Spike both have them.
 *
 *   0x0080000000  monitor: code, data and tables; one in HS-mode follows its firmware
 *   0x0082000000  host
 *   0x0082f00000  the host's copy of the device tree
 *   0x0083000000  log
 *   0x0088000000  boot blob, or wherever else in the host's RAM the device tree says
 *   0x00c0000000  Linux's RAM, with host=linux; see linux.h
 *   0x0100000000  enclave pool
 *
 * With physical addresses of 32 bits, the pool is where Linux would be, and the device tree names
 * the finisher's second address, since such a core may reach no device below the UART.
 *
 * The harness shares these numbers: after changing one, run `make layouts`. */
#pragma once

#define FINISHER_BASE 0x100000
#define CLINT_BASE 0x2000000
#define PLIC_BASE 0xc000000
#define UART_BASE 0x10000000
#define HIGH_FINISHER_BASE 0x10100000

#define MONITOR_BASE 0x80000000
#define HYPERVISOR_BASE 0x80100000
#define HOST_BASE 0x82000000
#define DEVICE_TREE_BASE 0x82f00000
#define LOG_BASE 0x83000000
#define LOG_SIZE 0x1200000
#define LOG_OUTPUT_SIZE 0x1000000 /* the rest is kept for records of how enclaves ended */
#define BLOB_BASE 0x88000000
#define HANDOVER_BASE 0xbffff000
#define LINUX_BASE 0xc0000000
#define LINUX_TREE_BASE 0xc8000000
#define INITRAMFS_BASE 0xc8200000
#define NARROW_POOL_BASE 0xc0000000L
#ifdef NARROW_ADDRESSES
#define POOL_BASE NARROW_POOL_BASE
#else
#define POOL_BASE 0x100000000
#endif

#define MAX_HARTS 16
#define MAX_ENCLAVES 4096
#define MAX_SPACES 64  /* address spaces in one enclave */
#define MAX_CLIENTS 64 /* processes of the host */
#define MAX_GUESTS 1024
#define MAX_CHUNKS 0x40000

/* An enclave's pinned region holds its runtime, mapped at RUNTIME_BASE: the manager, and then a
 * slot for each module. The rest holds page tables and nothing else, so that the monitor can find
 * every entry when it moves a chunk. */
#define RUNTIME_BASE 0xffffffc000000000
#define RUNTIME_SIZE 0x6a000
#define MANAGER_SIZE 0x24000
#define SLOT_ALLOCATOR 0x24000
#define SLOT_FUTEX 0x27000
#define SLOT_UART 0x2a000
#define SLOT_VFS 0x2b000
#define SLOT_NETWORK 0x43000
#define SLOT_PROCESS 0x4d000
#define SLOT_COMM 0x56000
#define SLOT_EXTRAS 0x63000

/* A program's address space. Its stack is at the end. */
#define PIE_BASE 0x10000000
#define SEGMENTS_END 0x3e00000000
#define SPACE_END 0x3f00000000
#define MAX_SEGMENTS 64
