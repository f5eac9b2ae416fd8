/* An agent lies in a host application, and its image is encrypted. */
#include "audit/audit.h"
#include "host/designs/servas/processes.h"

static void use_tables(const struct agent *agent) {
    csr_write(satp, host_app_satp(host_app_of(agent->id), agent->hart, 0));
}

static void alter_ciphertext(void) {
    struct host_program image = host_program(0);
    u8 *last = (u8 *)image.runtime + image.runtime_size - 1;
    *last ^= 1;
    if (!host_create_from(image, true).error)
        conclude(BREACHED, "ecreate took an image with one bit flipped");
    *last ^= 1;
    new_victim(HARMLESS);
    conclude(DETECTED_WITH("ecreate refused an image"),
             "ecreate refused an image with one bit flipped");
}

/* The first enclave's metadata is at the end of its pinned region. */
static struct mapping saved_registers(void) {
    return (struct mapping){host_app_of(1)->tables.end, PAGE_SIZE};
}

AUDIT_DESIGN = {
    .host = &servas_host,
    .runs_through_host = true,
    .use_tables = use_tables,
    .saved_registers = saved_registers,
    .destroy = host_app_destroy,
    .alter_image = alter_ciphertext,
};
