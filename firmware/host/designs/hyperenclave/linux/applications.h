/* HyperEnclave under Linux. The launcher stands for the kernel's driver. It is also each enclave's
 * application, except during an ECALL of the enclave's client. */
#pragma once

#include "host/linux/design.h"

#include "common/designs/hyperenclave/calls.h"

struct application {
    u64 id;
    struct marshalling *buffer;
    u32 next[MAX_HARTS];   /* the edge_function with which each thread goes on */
    int input, outputs[2]; /* files */
    int folder;            /* hyperenclave.host_folder, or 0 */
    /* For a client with a port. Otherwise `network` is 0. */
    int network, watched, doorbell;
    u64 unheard_exits; /* of the first thread, since it was last told of events */
    /* For a client that makes ECALLs. Each is 0 until there is one. */
    int listener, caller;
    bool is_called, owes_answer; /* the caller has the first thread; and waits for this one */
};

/* applications.c. Does what a thread's stop asks for, and notes how that is to go on. */
void attend(struct application *application, u64 thread, u64 stop);

/* handles.c. As in Linux's own calls, -1 stands for a failure, with errno. */
long handle_for(const struct application *application, int descriptor);
int descriptor_of(const struct application *application, u64 handle);
int close_handle(int descriptor);
void close_handles(const struct application *application);

/* streams.c */
void open_streams(struct application *application, u64 turn);
long serve_stream(struct application *application, u64 function, u64 argument, u64 size);
void close_streams(struct application *application); /* and logs the output */

/* files.c. Serving gives what Linux's call does, as it does for sockets. */
void open_folder(struct application *application, u64 turn);
long serve_file(struct application *application, enum service service, u64 handle, u64 size);

/* sockets.c. Only the enclave's first thread tells it of events. */
void open_network(struct application *application); /* this thread's */
long serve_socket(struct application *application, enum service service, u64 argument, u64 size);
bool post_events(struct application *application, const struct timespec *patience);

/* callers.c */
void await_caller(struct application *application); /* in this thread's network */
struct sbi_result serve_caller(struct application *application);
void dismiss_caller(struct application *application);
