/* One-way channels between any two of the host and the enclaves. A party of NULL is the host.
 * All of this needs the monitor's lock, and the calls give an enum sbi_error. */
#pragma once

#include "monitor/core/lifecycle/enclave.h"

void channels_init(void);
void channels_begin(struct enclave *enclave);
void channels_end(struct enclave *enclave);

/* For the inboxes of one listener: closes those that overlap `span`; widens `span` over them; and
 * follows them to where they have moved. */
void channels_close_within(struct enclave *listener, struct span span);
struct span with_rings(const struct enclave *listener, struct span span);
void channels_move(struct enclave *listener, u64 (*moved)(const struct enclave *, u64 address));

long channel_listen(struct enclave *listener, struct enclave *sender, u64 inbox, u64 ring_size);
long channel_send(struct enclave *sender, struct enclave *listener, struct span message);
long channel_stop(struct enclave *listener, struct enclave *sender);
