/* A page leaves as ciphertext, and its frame stops being valid. The record that alone can bring it
 * back has the monitor's tweak, so the host can neither forge nor copy it, and is used up. */
#include "monitor/core/support/harts.h"
#include "monitor/core/support/log.h"
#include "monitor/designs/servas/servas.h"

COUNTER(swapped_out, "servas.swapped_out_pages");
COUNTER(swapped_in, "servas.swapped_in_pages");

struct swap_record {
    struct {
        u64 runtime_id, view;
        u64 code_id; /* since the rest can recur in a later boot, for an enclave of the host's */
    } page;          /* the associated data */
    u64 nonce[2], tag[2], unused;
};
static_assert(sizeof(struct swap_record) == SERVAS_RECORD_SIZE);

static struct key key;

void swapping_init(void) { key = derive_key("swap", "", 0); }

static bool may_swap(u64 frame, u64 ciphertext, u64 record) {
    return may_initialise((struct span){frame, PAGE_SIZE}, PAGE_SIZE) &&
           may_initialise((struct span){ciphertext, PAGE_SIZE}, PAGE_SIZE) &&
           may_initialise((struct span){record, SERVAS_RECORD_SIZE}, SERVAS_RECORD_SIZE);
}

/* No thread may store between the two. */
static bool take_page(struct tweaked page, u8 contents[PAGE_SIZE]) {
    harts_hold(page.enclave->harts);
    bool holds = tweaked_read(contents, page, 0, PAGE_SIZE);
    if (holds)
        return_frames((struct span){page.frame, PAGE_SIZE});
    harts_release(page.enclave->harts);
    return holds;
}

long swap_out(struct enclave *enclave, u64 view, u64 frame, u64 ciphertext, u64 record) {
    u8 contents[PAGE_SIZE];
    if (type_in(view) != RVAS_ENCLAVE || !is_valid_view(enclave, view, PAGE_SIZE))
        return SBI_INVALID_PARAMETER;
    if (!may_swap(frame, ciphertext, record))
        return SBI_INVALID_ADDRESS;
    if (!take_page((struct tweaked){enclave, view, frame}, contents))
        return SBI_DENIED;
    const struct instance *instance = instance_of(enclave);
    struct swap_record made = {.page = {instance->runtime_id, view, instance->code_id},
                               .nonce = {++swapped_out.value, csr_read(mcycle)}};
    ascon_encrypt(contents, PAGE_SIZE, &made.page, sizeof made.page, &key, made.nonce, made.tag);
    tweaked_fill(normal(ciphertext), contents, PAGE_SIZE);
    tweaked_fill(as_record(record), &made, sizeof made);
    return SBI_OK;
}

long swap_in(const struct enclave *enclave, u64 frame, u64 ciphertext, u64 record) {
    u8 contents[PAGE_SIZE];
    struct swap_record found;
    if (!may_swap(frame, ciphertext, record))
        return SBI_INVALID_ADDRESS;
    if (!tweaked_read(&found, as_record(record), 0, sizeof found) ||
        found.page.runtime_id != instance_of(enclave)->runtime_id ||
        !tweaked_read(contents, normal(ciphertext), 0, PAGE_SIZE) ||
        !ascon_decrypt(contents, PAGE_SIZE, &found.page, sizeof found.page, &key, found.nonce,
                       found.tag))
        return SBI_DENIED;
    tweaked_fill(as_record(record), &(struct swap_record){}, sizeof found);
    tweaked_fill((struct tweaked){enclave, found.page.view, frame}, contents, PAGE_SIZE);
    mark_taken((struct span){frame, PAGE_SIZE}, enclave->id);
    swapped_in.value++;
    return SBI_OK;
}
