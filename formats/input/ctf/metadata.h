/* The file that describes a CTF trace, as far as it has to be known before the library reads it. */
#ifndef FORMATS_INPUT_CTF_METADATA_H
#define FORMATS_INPUT_CTF_METADATA_H

#include "formats/input/ctf/scratch.h"

enum metadata_form {
	METADATA_UNKNOWN,
	METADATA_VERSION_1,
	/* Text without the comment that states its version. The library refuses that. */
	METADATA_UNSIGNED,
	METADATA_VERSION_2,
};

struct error *metadata_find_form(const struct source *metadata, enum metadata_form *ret) MUST_CHECK;
/* An error that says why, if the library cannot read metadata of FORM. */
struct error *metadata_check_form(enum metadata_form form) MUST_CHECK;
/*
 * Appends METADATA to SCRATCH's file, so changed that the library opens it. With IS_SALVAGED it
 * also opens streams whose last packet is damaged.
 */
struct error *metadata_copy(const struct source *metadata, bool is_salvaged,
			    struct scratch *scratch) MUST_CHECK;

#endif
