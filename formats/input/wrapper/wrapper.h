/* What a trace may be packed in. Each kind turns one source into a folder of one or more files. */
#ifndef FORMATS_INPUT_WRAPPER_WRAPPER_H
#define FORMATS_INPUT_WRAPPER_WRAPPER_H

#include "formats/input/io/fileset.h"

#define WRAPPERS_MAX 8
/* All layers together may unpack to this many MiB, plus so many times the size of the file. */
#define UNPACKED_BASE_MIB 256
#define UNPACKED_RATIO 500
/* How much is read or written at a time. */
#define WRAPPER_BLOCK (128 << 10)
#define TAR_BLOCK 512

/* One layer being taken off. */
struct unpacking {
	const struct source *packed;
	struct fileset *folder; /* the result */
	uint64_t *allowance; /* the bytes that may still be unpacked */
};

struct wrapper {
	const char *name;
	bool archive; /* it gives files with names, where the others give one stream */
	bool (*recognize)(const uint8_t *head, size_t size);
	/* Damage is no error: it keeps what came before, and calls unpacking_damage(). */
	struct error *(*unpack)(struct unpacking *unpacking);
};

extern const struct wrapper gzip_wrapper, zstd_wrapper, xz_wrapper, zip_wrapper, tar_wrapper;
/*
 * Binary data that went through a terminal, as with `adb shell cat` or a serial console, has a CR
 * before every LF. Text may look the same, so wrapper_recognize() never gives this one.
 */
extern const struct wrapper terminal_wrapper;
#define TERMINAL_WARNING                                                                          \
	"binary data has had every LF turned into CR LF, as 'adb shell' and serial consoles do; " \
	"that was undone, but 'adb pull' and 'adb exec-out' are safer"

/* NULL if HEAD starts none of them. */
const struct wrapper *wrapper_recognize(const uint8_t *head, size_t size);
/* How many bytes a file of SIZE bytes may unpack to, over all of its wrappers. */
uint64_t wrapper_allowance(uint64_t size);
/* The folder may refer to PACKED, which must stay open. */
struct error *wrapper_unpack(const struct wrapper *wrapper, const struct source *packed,
			     uint64_t *allowance, struct fileset **ret) MUST_CHECK;

/* For the wrappers themselves. This reads up to WRAPPER_BLOCK bytes at *OFFSET, and moves it. */
struct error *unpacking_read(const struct unpacking *unpacking, uint64_t *offset, void *block,
			     size_t *size) MUST_CHECK;
/* Appends to the folder's spool. */
struct error *unpacking_write(struct unpacking *unpacking, const void *bytes,
			      size_t size) MUST_CHECK;
/* The packer chose how much memory unpacking takes, which may be more than a board has. */
struct error *wrapper_lacks_memory(const struct wrapper *wrapper) MAKES_ERROR;
/* Only the first damage is kept. */
void unpacking_damage(struct unpacking *unpacking, const char *format, ...) PRINTF_LIKE(2, 3);

/* MAGIC is a string literal. */
#define HAS_MAGIC(head, size, magic) \
	((size) >= sizeof(magic) - 1 && memcmp(head, magic, sizeof(magic) - 1) == 0)

#endif
