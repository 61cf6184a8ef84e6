/* The sound bus that each run starts from. */
#ifndef FUZZ_SEED_H
#define FUZZ_SEED_H

/* Once, before there are threads. Real processes populate the default bus with every feature. */
void seed_make(void);

/*
 * Put a copy in the default bus's place, and return a descriptor of it. Until that is closed, the
 * living clients pass for alive, unless the copy is `cold`, as after a reboot.
 */
int seed_plant(bool cold);

void seed_uproot(int fd);

#endif
