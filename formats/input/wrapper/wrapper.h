/* What a trace may be packed in. Each kind turns one source into a folder of one or more files. */
#ifndef FORMATS_INPUT_WRAPPER_WRAPPER_H
#define FORMATS_INPUT_WRAPPER_WRAPPER_H

#include "formats/input/wrapper/unpacking.h"

#define WRAPPERS_MAX 8
#define TAR_BLOCK 512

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
			     uint64_t *allowance, unsigned int threads,
			     struct fileset **ret) MUST_CHECK;

/* MAGIC is a string literal. */
#define HAS_MAGIC(head, size, magic) \
	((size) >= sizeof(magic) - 1 && memcmp(head, magic, sizeof(magic) - 1) == 0)

#endif
