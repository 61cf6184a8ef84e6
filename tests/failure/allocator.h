/* The program's malloc() and its kin: the C library's, counted, and failing on request. */
#ifndef FAILURE_ALLOCATOR_H
#define FAILURE_ALLOCATOR_H

/* Make the `nth` allocation from now fail, on whichever thread. */
void allocator_fail_at(int nth);

/* Take that back. Returns whether the allocation was reached. */
bool allocator_relent(void);

int allocator_blocks_in_use(void);

#endif
