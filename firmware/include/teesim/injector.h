/* The injector reaches simulated RAM as no hart does. It exists only in `teesim audit`, whose host
 * has a struct injection named `injection`. The host stores a command there, last, and the
 * simulator clears it when it has answered. It takes no simulated time. */
#ifndef TEESIM_INJECTOR_H
#define TEESIM_INJECTOR_H

/* Each concerns the aligned word at a physical address. */
enum injection_command {
    /* The view of a hart that nothing restricts. These set a scene up and check it; no attack in
     * the scene may use them. */
    INJECT_PEEK = 1,
    INJECT_FIND, /* gives the first address, within `size` bytes from there, that holds `value` */
    /* A device's accesses, which a mechanism may refuse. */
    INJECT_DMA_READ,
    INJECT_DMA_WRITE,
    /* DRAM itself, and so ciphertext where a mechanism encrypts. */
    INJECT_DRAM_READ,
    INJECT_DRAM_FLIP,   /* the bits of `value` */
    INJECT_DRAM_RECORD, /* the page around it */
    INJECT_DRAM_REPLAY, /* the page last recorded, with its tags, over the page around it */
    INJECT_DRAM_REPLAY_WITH_COUNTERS, /* and all counters that DRAM then held */
};

struct injection {
    unsigned long address, value, size;
    unsigned long refused;
    unsigned long command;
};

#endif
