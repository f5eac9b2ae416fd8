/* The launcher, which Linux's init becomes: it runs the boot blob's programs, in enclaves or as
 * processes. */
#pragma once

/* The C library's headers come first, since ours make what follows them hidden. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/abi.h"
#include "common/boot_info.h"
#include "common/linux.h"

#define MOST_FILES 0x10000
#define SECOND 1000000000UL

/* Of the host's RAM outside Linux, where an address in the launcher is also the physical one. */
void *shared_memory(u64 size); /* aligned to `size`, a power of two; or NULL */

struct program {
    u64 runtime, runtime_size, input, input_size;
};

struct property from_blob(const char *node, const char *name);
struct program program_for(const char *table, u64 turn); /* its sizes are 0 if there is none */

struct sbi_result call_with(u64 function, const u64 arguments[5]);
#define call(function, ...) call_with(function, (u64[5]){__VA_ARGS__})

extern u64 logged_process; /* whose the next records are */
void log_bytes(u64 kind, const void *bytes, u64 size);
void log_failure(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void finish(void);

static inline void require(bool holds, const char *what) {
    if (!holds) {
        log_failure("under Linux, %s: %s", what, strerror(errno));
        finish();
    }
}

void start_thread(void *(*run)(void *), void *argument);

/* enclaves.c */
void run_enclaves(void);
void wake_ready_threads(void);
void attest(u64 id); /* logs its report, if the run asks for one */

/* processes.c. A client has its enclave's number. */
void prepare_process(u64 number, struct program program); /* and stays in its network */
void run_prepared_processes(void);
bool enter_network(u64 number); /* fails if there is no such process */
void start_process(u64 number); /* as a client */
pid_t id_of_client(u64 number);
void finish_clients(void);
extern u64 own_guest; /* its number, if this Linux is a guest */

/* design.c */
void run_processes(void);
void start_client(u64 number, u16 port);

/* reclaim.c. A thread holds it off while it runs an enclave. */
void reclaim_start(void);
void reclaim_hold_off(void);
void reclaim_allow(void);
void reclaim_finish(void); /* once no enclave will run again */

/* bridge.c */
void bridge_start(u64 enclave, u16 port);                        /* in this thread's network */
void bridge_notify(u64 enclave);                                 /* after the enclave has run */
long bridge_deliver(u64 enclave, const void *message, u64 size); /* of an OCALL */

/* ocalls.c */
bool ocalls_add(u64 enclave); /* for a new one; says why if it fails */
void ocalls_answer(u64 enclave);
long ocalls_pass_in(u64 enclave, const void *message, u64 size); /* as CALL_CHANNEL_SEND */

/* files.c. Unpacks an archive in Linux's cpio format into the working folder. */
void unpack(const char *archive);
/* The strings of a file in which each ends in a NUL, and then NULL. */
char **read_strings(const char *path);
void log_file(u64 kind, const char *path);
/* Gives back a file, or all below a folder. */
void give_back(const char *path);
