/* The host as HyperEnclave's primary OS. Its kernel is each enclave's application, except during an
 * ECALL of the enclave's client. Only creating has the host's lock. */
#pragma once

#include "host/builtin/design.h"
#include "host/designs/hyperenclave/creation.h"

struct application {
    u64 id;
    struct host_program program;
    struct marshalling *buffer;
    u32 next[MAX_HARTS]; /* the edge_function with which each thread goes on */
};

extern const struct host_design hyperenclave_host;
extern struct handover host_handover;

/* launch.c. Returns in a guest. */
void launch_monitor(u64 device_tree);

/* applications.c */
struct application *application_of(u64 enclave);
struct sbi_result application_create(struct host_program program, enum enclave_mode mode);
/* Runs a thread of the enclave, and serves it, until it stops or it is `until`. Gives an enum stop.
 */
u64 application_run(struct application *application, u64 thread, u64 until);
/* Does what a stop asks for, and gives the function with which to go on. */
enum edge_function application_attend(struct application *application, u64 stop);
