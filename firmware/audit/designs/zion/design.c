/* The monitor keeps a confidential guest's second stage, so the audit has to search for it. */
#include "audit/audit.h"
#include "host/designs/zion/confidential.h"

AUDIT_DESIGN = {
    .host = &zion_host,
    .runs_through_host = true,
    .find_second_stage = search_for_second_stage,
};
