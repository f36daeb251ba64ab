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

#endif
