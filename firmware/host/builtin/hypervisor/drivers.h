/* The host's drivers of the real virtio devices. Each request goes by physical address, and its
 * hart sleeps until the device is done. */
#pragma once

#include "common/messages/virtqueue.h"

void drivers_init(u64 device_tree);
bool has_device(enum virtio_kind kind);
u64 disk_size(void);

/* A flush has no data. */
enum virtio_disk_answer disk_request(u64 hart, struct virtio_disk_request request,
                                     struct virtio_descriptor data);
/* Sends a frame, and receives it again. Each has three pieces, the first with the header. */
bool net_loop(u64 hart, const struct virtio_descriptor from[3],
              const struct virtio_descriptor to[3]);
