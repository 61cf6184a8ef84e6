/*
 * The library's descriptors. An open-file-description lock lasts as long as any copy of its
 * descriptor, so all are closed on exec and in the child of a fork.
 */
#ifndef OS_DESCRIPTOR_H
#define OS_DESCRIPTOR_H

#include <stdint.h>
#include <sys/types.h>
#include <urcu/list.h>

/* Zeroed means closed: an open one is never below 3. */
struct descriptor {
	int fd;
	/* Of a bus file, once file_open() has vetted it. */
	uint64_t device;
	uint64_t inode;
	struct cds_list_head link;
};

/* These return -errno and set errno, but leave the error text to the caller. */
int descriptor_open(struct descriptor *descriptor, const char *path, int flags);
int descriptor_open_socket(struct descriptor *descriptor); /* Unix, for datagrams */
void descriptor_close(struct descriptor *descriptor);

/* Take F_RDLCK or F_WRLCK, or F_UNLCK, without waiting. A length of 0 runs to the end. */
int descriptor_lock(const struct descriptor *descriptor, short type, int64_t start, int64_t length);

/* 1 if a lock in the range is held through another descriptor, 0 if none is, or -errno. */
int descriptor_probe_range(const struct descriptor *descriptor, int64_t start, int64_t length);

#endif
