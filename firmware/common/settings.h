/* The run's settings, as a struct that is generated from the harness's declarations:
 *
 *     settings.memory.chunk        a number: bytes, nanoseconds, or a chance out of 2^32
 *     settings.runtime.verify      a switch
 *     settings.runtime.port        a choice, such as RUNTIME_PORT_USER
 *     settings.attestation.nonce   a text, for setting_text()
 *
 * One that the run ignores is 0, false or empty, and equals none of its choices. */
#pragma once

#include "common/boot_info.h"

#undef linux /* a group of settings, which GNU C for Linux defines as 1 */

struct setting_text {
    u32 offset, size;
};

#include "generated/firmware_settings.h"

extern struct settings settings;

/* Each image calls this first. It takes a copy, which the blob's owner cannot change later. */
void settings_load(u64 blob);

/* Without a NUL. It lies in the boot blob. */
struct property setting_text(struct setting_text text);
