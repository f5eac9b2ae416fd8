/* Memory that enclaves share: segments, as abi.h describes them, and the host's buffer. The core
 * keeps the members and their rights, and the design enforces them. */
#pragma once

#include "monitor/core/lifecycle/enclave.h"

#define READ_WRITE (PROT_READ | PROT_WRITE) /* as both page tables and PMP number them */

struct segment {
    u64 key; /* 0 while the slot is free */
    u64 size;
    struct span span; /* a power of two of whole chunks */
    bool remapped;    /* rights are in the members' page tables, and registers admit them all */
    u8 given;         /* the rights that came with ownership */
    u8 common;        /* those of every other member */
    struct member *owner;
    struct link members;
};

struct member {
    struct link in_segment, in_enclave;
    struct segment *segment;
    struct enclave *enclave;
    u8 rights;
    u8 entry; /* in contiguous_view() */
    bool creator;
    u8 space;
    u64 page, page_size; /* where it is mapped, unless page_size is 0 */
};

#define each_linked(member, list, field)                                                           \
    for (struct member * (member) = member_of((list)->next, struct member, field);                 \
         &(member)->field != (list);                                                               \
         (member) = member_of((member)->field.next, struct member, field))
#define each_membership(member, enclave) each_linked(member, &(enclave)->memberships, in_enclave)
#define each_member(member, segment) each_linked(member, &(segment)->members, in_segment)

/* All need the monitor's lock. Errors are an enum sbi_error. */
long set_key(struct enclave *enclave, u64 key);
long check_buffer(struct span buffer);
long give_buffer(struct enclave *enclave, struct span buffer, bool for_ocalls);
u64 offers_to(const struct enclave *enclave);
struct sbi_result segment_call(struct enclave *caller, u64 function, const u64 *argument);
struct member *membership(const struct enclave *enclave, u64 segment); /* or NULL */
void segments_end(struct enclave *enclave);
