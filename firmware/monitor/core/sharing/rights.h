/* How a segment's members come to have their rights: in registers, or in their page tables. */
#pragma once

#include "monitor/core/sharing/segments.h"

/* Between these two, no other hart in the mask runs its enclave. Each has a fresh view after. */
void views_hold(u64 harts);
void views_release(u64 harts);

/* Gives an enum sbi_error. */
long member_map(struct member *member, u64 page, u64 page_size, u64 space);

/* No instruction runs with some of the old rights and some of the new. */
void assign_rights(struct segment *segment, u64 to_owner, u64 to_others);
