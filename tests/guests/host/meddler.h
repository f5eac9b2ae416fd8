/* A script that runs two enclaves in short turns, and makes random calls in between. */
#pragma once

#include "host/host.h"

u64 draw(void);     /* a random number */
u64 argument(void); /* a random one for a call, valid or not */

/* A design's test defines this. Makes one random call, and says whether it worked. */
bool meddle(void);
