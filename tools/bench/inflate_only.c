/*
 * usage: inflate_only FILE OFFSET...
 * The yardstick: one thread that reads and inflates the zstd chunks of a little-endian trace.dat,
 * and does nothing with them. Each OFFSET is where one CPU's data starts.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zstd.h>

#include "util/bytes.h"

#define CHUNK_MAX (1 << 20)
#define SIZES 8

static void read_at(int fd, void *to, size_t size, off_t offset)
{
	if (size > CHUNK_MAX || pread(fd, to, size, offset) != (ssize_t)size)
		errx(1, "cannot read %zu bytes at offset %lld", size, (long long)offset);
}

static unsigned long long inflate_cpu(int fd, off_t offset, ZSTD_DCtx *context)
{
	static uint8_t packed[CHUNK_MAX], plain[CHUNK_MAX];
	unsigned long long total = 0;

	read_at(fd, packed, 4 + SIZES, offset);
	offset += 4 + SIZES;

	const uint8_t *sizes = packed + 4;

	for (uint32_t left = load_u32(packed, false); left; left--) {
		size_t size = load_u32(sizes, false), plain_size = load_u32(sizes + 4, false);

		/* One read takes the next chunk's sizes too; a section always follows the last. */
		read_at(fd, packed, size + SIZES, offset);
		if (ZSTD_decompressDCtx(context, plain, sizeof(plain), packed, size) != plain_size)
			errx(1, "bad chunk at offset %lld", (long long)offset);
		sizes = packed + size;
		offset += (off_t)(size + SIZES);
		total += plain_size;
	}
	return total;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: inflate_only FILE OFFSET...");

	int fd = open(argv[1], O_RDONLY);
	ZSTD_DCtx *context = ZSTD_createDCtx();
	unsigned long long total = 0;

	if (fd < 0 || !context)
		err(1, "%s", argv[1]);
	for (int i = 2; i < argc; i++)
		total += inflate_cpu(fd, strtoll(argv[i], NULL, 10), context);
	ZSTD_freeDCtx(context);
	printf("%llu bytes\n", total);
	return 0;
}
