/* What a design may add to the runtime, from its folder here. The C files there are linked into the
 * manager, those in a subfolder MODULE/ into that module, and only for that design. A subfolder
 * with a port.c is a port, and is laid out in the same way.
 *
 * All of these are optional: shared code has a weak definition of each. */
#pragma once

#include "common/base.h"

/* The manager calls it before it reads its input. It may fill in `hooks`. */
void design_start(void);

/* For the modules; each one's header has the struct. vfs/inodes.h also declares `host_files`. */
const struct design_device *design_devices(void); /* vfs: more of /dev, ended by no name; or NULL */
const struct carrier *design_carrier(void);       /* network: a way to the host's client, or NULL */
extern const struct route by_secret;              /* comm: for a monitor with OFFERS_SECRETS */
long open_edge_buffer(void); /* comm: maps it for teesim/sdk.h, and gives its size */
