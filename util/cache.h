/* Hints to the processor's cache. The address, AHEAD bytes past AT, need not be valid. */
#ifndef UTIL_CACHE_H
#define UTIL_CACHE_H

#include <stddef.h>
#include <stdint.h>

static inline void fetch_to_read(const void *at, size_t ahead)
{
	__builtin_prefetch((const void *)((uintptr_t)at + ahead));
}

static inline void fetch_to_write(const void *at, size_t ahead)
{
#ifdef __x86_64__
	/* Compilers make a plain prefetch of the builtin, which leaves the line shared. */
	__asm__ volatile("prefetchw (%0)" : : "r"((uintptr_t)at + ahead));
#else
	__builtin_prefetch((const void *)((uintptr_t)at + ahead), 1);
#endif
}

/* The same for all of an item of SIZE bytes. */
static inline void fetch_all_to_write(const void *at, size_t ahead, size_t size)
{
	const size_t line = 64;

#pragma GCC unroll 8
	for (size_t done = 0; done < size; done += line)
		fetch_to_write(at, ahead + done);
}

#endif
