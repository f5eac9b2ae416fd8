/* A page leaves as ciphertext, and its frame stops being valid. The record that alone can bring it
 * back has the monitor's tweak, so the host can neither forge nor copy it, and is used up. */
#include "monitor/core/memory/copy.h"
#include "monitor/core/pool.h"
#include "monitor/core/support/harts.h"
#include "monitor/core/support/log.h"
#include "monitor/designs/servas/keys.h"
#include "monitor/designs/servas/servas.h"

COUNTER(swapped_out, "servas.swapped_out_pages");
COUNTER(swapped_in, "servas.swapped_in_pages");

struct swap_record {
    struct {
        u64 runtime_id, view;
    } page; /* the associated data */
    u64 nonce[2], tag[2], unused[2];
};
static_assert(sizeof(struct swap_record) == SERVAS_RECORD_SIZE);

static struct key key;

void swapping_init(void) { key = derive_key("swap", "", 0); }

static bool may_swap(const struct enclave *enclave, u64 frame, u64 ciphertext, u64 record) {
    return frame % PAGE_SIZE == 0 && may_use_frames(enclave, (struct span){frame, PAGE_SIZE}) &&
           below_pool((struct span){ciphertext, PAGE_SIZE}) && record % SERVAS_RECORD_SIZE == 0 &&
           below_pool((struct span){record, SERVAS_RECORD_SIZE});
}

/* No thread may store between the two. */
static bool take_page(struct tweaked page, u8 contents[PAGE_SIZE]) {
    harts_hold(page.enclave->harts);
    bool holds = tweaked_read(contents, page, 0, PAGE_SIZE);
    if (holds)
        tweaked_zero(normal(page.frame), PAGE_SIZE);
    harts_release(page.enclave->harts);
    return holds;
}

long swap_out(struct enclave *enclave, u64 view, u64 frame, u64 ciphertext, u64 record) {
    u8 contents[PAGE_SIZE];
    if (type_in(view) != RVAS_ENCLAVE || !is_valid_view(view, PAGE_SIZE))
        return SBI_INVALID_PARAMETER;
    if (!may_swap(enclave, frame, ciphertext, record))
        return SBI_INVALID_ADDRESS;
    if (!take_page((struct tweaked){enclave, view, frame}, contents))
        return SBI_DENIED;
    struct swap_record made = {.page = {identities[enclave->id].runtime_id, view},
                               .nonce = {++swapped_out.value, csr_read(mcycle)}};
    ascon_encrypt(contents, PAGE_SIZE, &made.page, sizeof made.page, &key, made.nonce, made.tag);
    tweaked_fill(normal(ciphertext), contents, PAGE_SIZE);
    tweaked_fill(monitors(record), &made, sizeof made);
    return SBI_OK;
}

long swap_in(const struct enclave *enclave, u64 frame, u64 ciphertext, u64 record) {
    u8 contents[PAGE_SIZE];
    struct swap_record found;
    if (!may_swap(enclave, frame, ciphertext, record))
        return SBI_INVALID_ADDRESS;
    if (!tweaked_read(&found, monitors(record), 0, sizeof found) ||
        found.page.runtime_id != identities[enclave->id].runtime_id ||
        !tweaked_read(contents, normal(ciphertext), 0, PAGE_SIZE) ||
        !ascon_decrypt(contents, PAGE_SIZE, &found.page, sizeof found.page, &key, found.nonce,
                       found.tag))
        return SBI_DENIED;
    tweaked_fill(monitors(record), &(struct swap_record){}, sizeof found);
    tweaked_fill((struct tweaked){enclave, found.page.view, frame}, contents, PAGE_SIZE);
    swapped_in.value++;
    return SBI_OK;
}
