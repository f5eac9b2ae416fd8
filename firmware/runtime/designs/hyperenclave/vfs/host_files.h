/* hyperenclave.host_folder. All below it is Linux's, and each call on that is an OCALL. */
#pragma once

#include "runtime/designs/hyperenclave/ocalls.h"
#include "runtime/modules/vfs/inodes.h"

/* names.c. Puts the inode's path into the buffer, and makes the OCALL. */
long ocall_on(const struct inode *inode, enum service service, u64 detail);
/* The status that the latest OCALL left. */
static inline struct host_status status_from_host(void) {
    return *(volatile struct host_status *)OCALL_BUFFER->bytes;
}
void take_status(struct inode *inode, struct host_status status);

/* files.c */
long open_host_file(struct file **file, struct inode *inode, u64 flags);
long resize_host_file(struct inode *inode, struct file *file, u64 size);
long read_in(struct inode *inode);   /* all its bytes, into its object */
long write_out(struct inode *inode); /* the reverse */
