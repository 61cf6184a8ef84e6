/*
 * Every atomic in the library, on libatomic_ops.
 *
 * Loads acquire, stores release, and every read-modify-write is a full barrier. So a labelled
 * ordering pair needs only a store and a load, except where a store must precede a later load: that
 * takes full_fence() or a read-modify-write on both sides. raise_to(), lower_to() and take_bits()
 * only load when there is nothing to change, and so are no barrier then.
 */
#ifndef OS_ATOMIC_H
#define OS_ATOMIC_H

#include <atomic_ops.h>
#include <stdint.h>
#include <string.h>
#include <urcu/arch.h>
#include <urcu/compiler.h>

#ifndef AO_HAVE_compare_double_and_swap_double_full
#error "shmbus needs a double-width compare-and-swap (on x86-64, build with -mcx16)"
#endif
static_assert(sizeof(AO_t) == 8, "shmbus needs a 64-bit machine");

#if defined(__SANITIZE_THREAD__) || defined(AO_THREAD_SANITIZER)
#include <sanitizer/tsan_interface.h>
#define SANITIZES_THREADS
#define sanitizer_release(address) __tsan_release((void *)(address))
#define sanitizer_acquire(address) __tsan_acquire((void *)(address))
#else
#define sanitizer_release(address) ((void)0)
#define sanitizer_acquire(address) ((void)0)
#endif

#define CACHE_LINE 64
#define likely(condition) caa_likely(condition)
#define unlikely(condition) caa_unlikely(condition)
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define OUT_OF_LINE __attribute__((noinline))

typedef volatile AO_t word;
typedef volatile unsigned word32;

/* Two words that change together. `version` never repeats, which lets plain loads read both. */
struct pair {
	alignas(16) word version;
	word value;
};

struct pair_value {
	uint64_t version;
	uint64_t value;
};

static inline void full_fence(void)
{
	AO_nop_full();
}

/* Keeps earlier loads, memcpy's too, ahead of later ones. */
static inline void load_fence(void)
{
	AO_nop_read();
}

/* Keeps earlier stores ahead of later ones, memcpy's too. */
static inline void store_fence(void)
{
	AO_nop_write();
}

/* The "full" operations of libatomic_ops are only acquire-release outside x86. */
static inline void complete_barrier(void)
{
#ifndef __x86_64__
	full_fence();
#endif
}

static inline uint64_t load(const word *from)
{
	return AO_load_acquire(from);
}

static inline void store(word *to, uint64_t value)
{
	AO_store_release(to, value);
}

static inline bool cas(word *target, uint64_t expected, uint64_t desired)
{
	bool swapped = AO_compare_and_swap_full(target, expected, desired);

	complete_barrier();
	return swapped;
}

static inline uint64_t fetch_add(word *target, uint64_t amount)
{
	uint64_t before = AO_fetch_and_add_full(target, amount);

	complete_barrier();
	return before;
}

/* A word that is only ever raised cannot be harmed by a writer that resumes late. */
static inline void raise_to(word *target, uint64_t value)
{
	uint64_t seen;

	while ((seen = load(target)) < value && !cas(target, seen, value))
		;
}

static inline void lower_to(word *target, uint64_t value)
{
	uint64_t seen;

	while ((seen = load(target)) > value && !cas(target, seen, value))
		;
}

static inline void set_bits(word *target, uint64_t bits)
{
	AO_or_full(target, bits);
	complete_barrier();
}

/* Clear the word, and return what it held. */
static inline uint64_t take_bits(word *target)
{
	uint64_t seen;

	while ((seen = load(target)) && !cas(target, seen, 0))
		;
	return seen;
}

static inline uint32_t load32(const word32 *from)
{
	return AO_int_load_acquire(from);
}

static inline void store32(word32 *to, uint32_t value)
{
	AO_int_store_release(to, value);
}

static inline bool cas32(word32 *target, uint32_t expected, uint32_t desired)
{
	bool swapped = AO_int_compare_and_swap_full(target, expected, desired);

	complete_barrier();
	return swapped;
}

static inline uint32_t fetch_add32(word32 *target, uint32_t amount)
{
	uint32_t before = AO_int_fetch_and_add_full(target, amount);

	complete_barrier();
	return before;
}

static inline void set_bits32(word32 *target, uint32_t bits)
{
	AO_int_or_full(target, bits);
	complete_barrier();
}

static inline void clear_bits32(word32 *target, uint32_t bits)
{
	AO_int_and_full(target, ~bits);
	complete_barrier();
}

/* The library's double-width load is a locked write, which would take the line from its writer. */
static inline struct pair_value pair_load(const struct pair *from)
{
	struct pair_value seen;

	do {
		seen.version = load(&from->version);
		seen.value = load(&from->value);
	} while (unlikely(load(&from->version) != seen.version));
	return seen;
}

/*
 * This one is assembly, which ThreadSanitizer must be told about. On aarch64 it also lacks a memory
 * clobber, so without cmm_barrier() the compiler could move earlier plain stores past the swap.
 */
static inline bool pair_cas(struct pair *target, struct pair_value expected,
			    struct pair_value desired)
{
	bool swapped;

	sanitizer_release(&target->version);
	cmm_barrier();
	swapped = AO_compare_double_and_swap_double_full((volatile AO_double_t *)target,
							 expected.version, expected.value,
							 desired.version, desired.value);
	complete_barrier();
	sanitizer_acquire(&target->version);
	return swapped;
}

/*
 * memmove() and memcmp() of bytes that may be changing. The caller then takes load_fence(), and
 * discards the copy if they may have been. That race is meant, so ThreadSanitizer is not shown it.
 */
#ifdef SANITIZES_THREADS
[[gnu::no_sanitize("thread")]] static inline void *copy_unstable(void *to, const void *from,
								 size_t size)
{
	for (size_t i = 0; i < size; i++)
		((char *)to)[i] = ((const volatile char *)from)[i];
	return to;
}

[[gnu::no_sanitize("thread")]] static inline bool equals_unstable(const void *unstable,
								  const void *other, size_t size)
{
	while (size &&
	       ((const volatile char *)unstable)[size - 1] == ((const char *)other)[size - 1])
		size--;
	return !size;
}
#else
static ALWAYS_INLINE void *copy_unstable(void *to, const void *from, size_t size)
{
	return memmove(to, from, size);
}

static ALWAYS_INLINE bool equals_unstable(const void *unstable, const void *other, size_t size)
{
	return memcmp(unstable, other, size) == 0;
}
#endif

static inline void prefetch_for_write(const volatile void *address)
{
	__builtin_prefetch((const void *)address, 1);
}

static inline void prefetch_for_read(const volatile void *address)
{
	__builtin_prefetch((const void *)address, 0);
}

#endif
