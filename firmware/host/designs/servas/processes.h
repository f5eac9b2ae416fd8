/* On the built-in host, each host application is a process whose code is a loop around eenter. */
#pragma once

#include "host/builtin/design.h"
#include "host/designs/servas/apps.h"

extern const struct host_design servas_host;

/* Runs a thread of the enclave, and serves it, until it stops. Gives an enum stop. */
u64 host_app_run(struct host_app *app, u64 hart, u64 thread);
/* The satp for one of its spaces, with nothing of any other left in this hart's TLB. */
u64 host_app_satp(const struct host_app *app, u64 hart, u64 space);
void hart_leaves_host_app(u64 hart);           /* since it has used other page tables */
void harts_forget(const struct host_app *app); /* an earlier enclave may have had its number */
