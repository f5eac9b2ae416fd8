/* The runtime: a library OS that runs Linux programs in an enclave. It includes only runtime/,
 * common/ and teesim/, and only the files in designs/NAME/ know of a design.
 *
 * Every enclave has the manager, which is manager.c and these parts:
 *
 *   calls/    how a system call is defined, Linux's ABI, and the calls that every program makes
 *   files/    open files, descriptors, reading and writing
 *   loading/  the measured input, ELF programs, and modules
 *   memory/   the heap, address spaces and page faults
 *   threads/  scheduling, harts, clocks and CPU time
 *   ports/    what it stands on, in supervisor or user mode
 *   support/  containers
 *
 * The rest is in modules/, each of which is loaded when a program first needs it. */
#pragma once

#include "runtime/loading/launch.h"
#include "runtime/ports/port.h"

extern struct enclave_info enclave;

struct object;

/* The buffers have to be mapped. */
u64 physical_address(u64 address);
void read_input(u64 buffer, u64 offset, u64 size);
void write_log(unsigned kind, u64 buffer, u64 size);

/* Fills an empty object. Ends the enclave, naming `what`, if the bytes are not the measured ones.
 */
void read_measured(struct object *object, const struct measured *part, const char *what);

void fill_random(u8 *bytes, u64 size);
bool fill_secret(u8 *bytes, u64 size); /* from the monitor */
u64 hart_capabilities(void);           /* for AT_HWCAP */

/* These end the enclave, with all its processes. */
_Noreturn void program_exit(u64 code);
/* As that signal would, with the reason in the result. */
_Noreturn void program_kill(enum signal signal, const char *pattern, ...)
    __attribute__((format(printf, 2, 3)));

/* Replaces the current thread's address space and registers with those of a program that is about
 * to start. `strings` holds the arguments, the environment and, unless it is the first argument,
 * the program's path. Gives 0, or a negated errno with nothing changed. */
long program_load(struct object *file, struct object *strings, u64 arguments, u64 environment);
