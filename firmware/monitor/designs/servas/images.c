/* ecreate, and all that follows from which image an enclave came from. */
#include "monitor/core/attestation/attestation.h"
#include "monitor/core/memory/copy.h"
#include "monitor/core/pool.h"
#include "monitor/core/support/log.h"
#include "monitor/designs/servas/keys.h"
#include "monitor/designs/servas/servas.h"
#include "teesim/marks.h"

#define CODE (PROT_READ | PROT_EXEC)

COUNTER(shared_pages, "servas.reused_code_pages");

static struct key image_key;
static u64 runtime_ids;
/* The host could change the image while it is being checked. Guarded by the monitor's lock. */
static struct {
    struct image_header header;
    u8 runtime[MANAGER_SIZE];
} copy __attribute__((section(".bss.uncleared")));

void images_init(void) { image_key = derive_key("image", "", 0); }

/* Gives the runtime's size, or 0. */
static u64 decrypt(struct span image) {
    const struct image_header *header = &copy.header;
    u64 size = image.size - sizeof *header;
    bool holds = size <= sizeof copy.runtime &&
                 copy_named(in_monitor(&copy), (struct named){NULL, image.base}, image.size) &&
                 ascon_decrypt(copy.runtime, size, &header->shared_size,
                               sizeof *header - offsetof(struct image_header, shared_size),
                               &image_key, header->nonce, header->tag);
    return holds ? size : 0;
}

/* An earlier instance may have left a page ready. No other image can have: it has another id. Under
 * an engine without tags any page opens, but to noise. */
static void load_shared_code(const struct enclave *enclave, struct span frames) {
    struct tweaked code = {enclave, view_of(RUNTIME_BASE, RVAS_SHARED_CODE, CODE), frames.base};
    for (u64 offset = 0, word; offset < frames.size; offset += PAGE_SIZE) {
        if (tweaked_read(&word, code, offset, sizeof word) &&
            !memcmp(&word, copy.runtime + offset, sizeof word))
            shared_pages.value++;
        else
            tweaked_fill(further(code, offset), copy.runtime + offset, PAGE_SIZE);
    }
    mark_loan(frames.base, frames.size, enclave->id, CODE);
}

static void load_private_part(const struct enclave *enclave, u64 start, u64 size) {
    struct tweaked pinned = {enclave, view_of(RUNTIME_BASE, RVAS_ENCLAVE, PROT_ALL),
                             enclave->pinned.base};
    u64 end = align_up(size, PAGE_SIZE);
    memset(copy.runtime + size, 0, end - size);
    tweaked_fill(further(pinned, start), copy.runtime + start, end - start);
    tweaked_zero(further(pinned, end), RUNTIME_SIZE - end);
}

static void leave_tables_to_host(struct enclave *enclave) {
    struct span tables = {enclave->pinned.base + RUNTIME_SIZE, enclave->pinned.size - RUNTIME_SIZE};
    enclave->tables.root = tables.base;
    enclave->tables.end = end_of(tables);
    mark_offer(tables.base, tables.size, enclave->id);
    mark_owner(tables.base, tables.size, MARK_HOST);
}

bool load_image(struct enclave *enclave, struct span image) {
    u64 size = decrypt(image);
    struct span shared = {shared_code_of(image.base, image.size), copy.header.shared_size};
    if (!size || shared.size > size || shared.size % PAGE_SIZE || !below_pool(shared)) {
        log_failure("ecreate refused an image: it was altered, or made for another rvas.cpu_key");
        return false;
    }
    sha256(copy.runtime, size, enclave->measurement);
    complete_measurement(enclave, copy.header.launch_digest);
    struct identity *identity = &identities[enclave->id];
    identity->runtime_id = ++runtime_ids;
    /* Keyed, so that nobody can search offline for an image whose short id is the same. */
    identity->code_id = derive_key("code", enclave->measurement, DIGEST_SIZE).words[0];
    memcpy(identity->launch_digest, copy.header.launch_digest, DIGEST_SIZE);

    load_shared_code(enclave, shared);
    load_private_part(enclave, shared.size, size);
    leave_tables_to_host(enclave);
    return true;
}

long check_launch(const struct enclave *caller, u64 digest) {
    u8 given[DIGEST_SIZE];
    if (!copy_named(in_monitor(given), (struct named){caller, digest}, sizeof given))
        return SBI_INVALID_ADDRESS;
    return memcmp(given, identities[caller->id].launch_digest, sizeof given) ? SBI_DENIED : SBI_OK;
}

static long give(const struct enclave *caller, u64 address, const void *bytes, u64 size) {
    return copy_named((struct named){caller, address}, in_monitor(bytes), size)
               ? SBI_OK
               : SBI_INVALID_ADDRESS;
}

long give_seal_key(const struct enclave *caller, u64 address) {
    struct key key = derive_key("seal", caller->measurement, DIGEST_SIZE);
    return give(caller, address, &key, sizeof key);
}

long agree(const struct enclave *caller, u64 peer, u64 address) {
    const struct enclave *other = enclave_find(peer);
    if (!other)
        return SBI_INVALID_PARAMETER;
    u64 one = identities[caller->id].runtime_id, two = identities[peer].runtime_id;
    u64 pair[] = {min(one, two), max(one, two)};
    struct key secret = derive_key("agreement", pair, sizeof pair);
    struct agreement agreement = {{secret.words[0], secret.words[1]}, {}};
    memcpy(agreement.measurement, other->measurement, DIGEST_SIZE);
    return give(caller, address, &agreement, sizeof agreement);
}
