/* The manager: the part of the runtime that every enclave has. It starts the program, and hands
 * each system call to the service that has it in its table. */
#pragma once

#include "runtime/linux.h"
#include "runtime/port.h"

/* The start of the enclave's input, as teesim/blob.py writes it. Offsets count from there. */
struct launch {
    u64 megapages; /* runtime.pages is 2MiB */
    u64 seed, timer_frequency;
    u64 argument_count, environment_count;
    struct extent {
        u64 offset, size;
    } strings, program, standard_input;
};

extern struct launch launch;
extern struct enclave_info enclave;

/* Gives a result, or a negated errno. */
typedef long system_call(const u64 *argument);

/* A service is an array of these that ends with an empty one. */
struct service_entry {
    u64 number;
    system_call *serve;
};

extern const struct service_entry memory_service[], file_service[], process_service[];

/* The buffers have to be mapped. */
void read_input(u64 buffer, u64 offset, u64 size);
void write_log(unsigned kind, u64 buffer, u64 size);

void fill_random(u8 *bytes, u64 size);

_Noreturn void program_exit(u64 code);
/* Ends the program as that signal would, with the reason in the result. */
_Noreturn void program_kill(enum signal signal, const char *pattern, ...)
    __attribute__((format(printf, 2, 3)));

/* Loads the ELF file and builds the stack, and leaves program_frame ready to start. */
void program_load(void);
