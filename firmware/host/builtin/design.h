/* What a design changes in the built-in host: the table through which the kernel reaches enclaves.
 *
 * A design whose enclaves the monitor's common calls create and run needs none, and gets
 * plain_design. Any other defines one with HOST_DESIGN(), in firmware/host/designs/NAME/. Its files
 * may use kernel/ and hypervisor/, of which the linker keeps only what is used. */
#pragma once

#include "common/paging/sv39.h"
#include "host/host.h"

struct process;
struct task;

struct host_design {
    /* Once, at boot. Says whether the monitor and the settings are this design's, and if so sets it
     * up. A host that is built for a user's design asks each in turn. */
    bool (*probe)(u64 device_tree);

    /* With the host's lock. Gives the enclave's id. */
    struct sbi_result (*create)(struct host_program program, bool user_mode);
    /* Optional. In place of create(), if an enclave's kind depends on its turn in the boot blob. */
    struct sbi_result (*create_in_turn)(u64 turn);
    /* Runs a thread, and serves it, until it stops. It is back by `alarm`, and leaves the end of
     * the slice to the monitor where that counts it. Gives an enum stop. */
    u64 (*run)(struct task *thread, u64 hart, u64 alarm, u64 slice_end);
    void (*destroy)(u64 id);
    /* Set if the design calls thread_announce() by itself, so that the monitor is not asked. */
    bool announces_threads;

    /* Optional. The enclave shares this much of the host's RAM with its group. */
    void (*give_buffer)(u64 id, u64 address, u64 size);
    /* Optional. This hart has switched to the page tables of one of the kernel's processes. */
    void (*enter_process)(u64 hart);

    /* Serves CALL_CHANNEL_LISTEN, CALL_CHANNEL_SEND or CALL_CHANNEL_STOP, from a client to its
     * enclave. The kernel has checked that the range is the client's. */
    long (*channel)(struct process *client, enum call call, u64 address, u64 size);
    /* Optional. With the host's lock, for a new client. */
    void (*add_client)(struct process *client);
    /* Optional. What a client may map beyond its own memory. */
    struct mapping (*client_memory)(const struct process *client);
    /* Optional. Serves a process's call that the kernel does not know. */
    struct sbi_result (*process_call)(struct process *process, u64 call, const u64 *argument);
};

/* host.ld gathers these. */
#define HOST_DESIGN(name)                                                                          \
    [[gnu::used, gnu::retain, gnu::section(".designs")]] const struct host_design name

extern const struct host_design *host_design; /* from host_init() on */

/* plain.c, whose operations another design may share. */
extern const struct host_design plain_design;
struct sbi_result plain_create(struct host_program program, bool user_mode);
void plain_destroy(u64 id);
long plain_channel(struct process *client, enum call call, u64 address, u64 size);
