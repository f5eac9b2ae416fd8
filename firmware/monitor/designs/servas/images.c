/* ecreate, and all that follows from which image an enclave came from. */
#include "monitor/core/attestation/attestation.h"
#include "monitor/core/memory/copy.h"
#include "monitor/core/support/log.h"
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

static struct key input_key_of(const struct image_header *header) {
    return derive_key("input", header->nonce, sizeof header->nonce);
}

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

/* An earlier instance may have left it ready. No other image can have: it has another id. Under an
 * engine without tags any page opens, but to noise. */
static void load_shared_page(struct tweaked page, const u8 *contents) {
    u64 word;
    if (tweaked_read(&word, page, 0, sizeof word) && !memcmp(&word, contents, sizeof word))
        shared_pages.value++;
    else
        tweaked_fill(page, contents, PAGE_SIZE);
    mark_loan(page.frame, PAGE_SIZE, page.enclave->id, CODE);
}

static void load_private_page(struct tweaked page, const u8 *contents) {
    if (contents)
        tweaked_fill(page, contents, PAGE_SIZE);
    else
        tweaked_zero(page, PAGE_SIZE);
    mark_taken((struct span){page.frame, PAGE_SIZE}, page.enclave->id);
}

/* Into the frames that the host has mapped there. */
static bool load_pages(const struct enclave *enclave, u64 size) {
    const struct image_header *header = &copy.header;
    memset(copy.runtime + size, 0, align_up(size, PAGE_SIZE) - size);
    for (u64 offset = 0; offset < header->loaded_size; offset += PAGE_SIZE) {
        u64 page = header->base + offset, pte = entry_for(enclave, page).pte;
        u64 frame = untyped(pte_target(pte));
        if (!(pte & PTE_VALID) || !may_initialise((struct span){frame, PAGE_SIZE}, PAGE_SIZE)) {
            log_failure("ecreate found no free frame of the host's at 0x%lx", page);
            return false;
        }
        if (offset < header->shared_size)
            load_shared_page(
                (struct tweaked){enclave, view_of(page, RVAS_SHARED_CODE, CODE), frame},
                copy.runtime + offset);
        else
            load_private_page(
                (struct tweaked){enclave, view_of(page, RVAS_ENCLAVE, PROT_ALL), frame},
                offset < size ? copy.runtime + offset : NULL);
    }
    return true;
}

bool load_image(struct enclave *enclave, struct span image) {
    const struct image_header *header = &copy.header;
    u64 size = decrypt(image);
    if (!size || header->shared_size > size) {
        log_failure("ecreate refused an image: it was altered, or made for another rvas.cpu_key");
        return false;
    }
    sha256(copy.runtime, size, enclave->measurement);
    complete_measurement(enclave, header->launch_digest);
    struct instance *instance = instance_of(enclave);
    instance->runtime_id = ++runtime_ids;
    /* Keyed, so that nobody can search offline for an image whose short id is the same. */
    instance->code_id = derive_key("code", enclave->measurement, DIGEST_SIZE).words[0];
    instance->range = (struct span){header->base, header->range_size};
    memcpy(instance->launch_digest, header->launch_digest, DIGEST_SIZE);
    instance->sealed_input = header->sealed_input;
    if (header->sealed_input)
        instance->input_key = input_key_of(header);
    return load_pages(enclave, size);
}

static long give(const struct enclave *caller, u64 address, const void *bytes, u64 size) {
    return copy_named((struct named){caller, address}, in_monitor(bytes), size)
               ? SBI_OK
               : SBI_INVALID_ADDRESS;
}

static bool decrypt_block(const struct enclave *enclave, u64 index, struct sealed_block *block) {
    const struct instance *instance = instance_of(enclave);
    u64 offset = instance->sealed_input + index * sizeof *block, nonce[2] = {index};
    return instance->sealed_input && within(offset, sizeof *block, 0, enclave->input.size) &&
           tweaked_read(block, normal(enclave->input.base), offset, sizeof *block) &&
           ascon_decrypt(block->bytes, sizeof block->bytes, "", 0, &instance->input_key, nonce,
                         block->tag);
}

long decrypt_input(const struct enclave *caller, u64 address, u64 offset, u64 size) {
    u8 plain[PAGE_SIZE];
    struct sealed_block block;
    if (!size || size > sizeof plain)
        return SBI_INVALID_PARAMETER;
    if (give(caller, address, "", 1)) /* or the work would be done again after the page fault */
        return SBI_INVALID_ADDRESS;
    for (u64 done = 0, piece; done < size; done += piece) {
        u64 start = (offset + done) % sizeof block.bytes;
        piece = min(size - done, sizeof block.bytes - start);
        if (!decrypt_block(caller, (offset + done) / sizeof block.bytes, &block))
            return SBI_DENIED;
        memcpy(plain + done, block.bytes + start, piece);
    }
    return give(caller, address, plain, size);
}

long check_launch(const struct enclave *caller, u64 digest) {
    u8 given[DIGEST_SIZE];
    if (!copy_named(in_monitor(given), (struct named){caller, digest}, sizeof given))
        return SBI_INVALID_ADDRESS;
    return memcmp(given, instance_of(caller)->launch_digest, sizeof given) ? SBI_DENIED : SBI_OK;
}

long give_seal_key(const struct enclave *caller, u64 address) {
    struct key key = derive_key("seal", caller->measurement, DIGEST_SIZE);
    return give(caller, address, &key, sizeof key);
}

/* Runtime ids start again at each boot, when a host could deal them to enclaves of its own. */
static struct key secret_of(const struct instance *earlier, const struct instance *later) {
    u64 pair[] = {earlier->runtime_id, earlier->code_id, later->runtime_id, later->code_id};
    return derive_key("agreement", pair, sizeof pair);
}

long agree(const struct enclave *caller, u64 peer, u64 address) {
    const struct enclave *other = enclave_find(peer);
    if (!other)
        return SBI_INVALID_PARAMETER;
    const struct instance *one = instance_of(caller), *two = instance_of(other);
    struct key secret =
        one->runtime_id < two->runtime_id ? secret_of(one, two) : secret_of(two, one);
    struct agreement agreement = {{secret.words[0], secret.words[1]}, {}};
    memcpy(agreement.measurement, other->measurement, DIGEST_SIZE);
    return give(caller, address, &agreement, sizeof agreement);
}
