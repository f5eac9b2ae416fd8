/* Pipes and FIFOs. As under Linux, one holds a number of pages, each of which may be partly used.
 */
#pragma once

#include "runtime/modules/vfs/inodes.h"

struct pipe_page {
    struct link link;
    u8 *bytes;
    u16 start, end;
    bool is_packet;
};

struct pipe {
    struct list pages, ends;
    u64 size, page_count, most_pages;
    u32 readers, writers, reader_opens, writer_opens;
};

extern const struct file_kind pipe_kind;

static inline struct pipe *pipe_of(const struct file *file) { return inode_of(file->inode)->pipe; }
static inline bool is_full(const struct pipe *pipe) { return pipe->page_count >= pipe->most_pages; }

void pipe_drop(struct pipe *pipe, u64 size); /* of its first page */
long open_fifo(struct file **file, struct inode *inode, u64 flags);
/* Gives a file that was just opened its descriptor, once a FIFO has its other end. */
long await_other_end(struct file *file, u64 flags);
long control_pipe(struct file *file, u32 command, u32 value);
