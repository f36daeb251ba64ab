/* Kernel traces in the Common Trace Format: LTTng's, and those of `perf data convert`. */
#ifndef FORMATS_INPUT_CTF_CTF_H
#define FORMATS_INPUT_CTF_CTF_H

#include "formats/input/io/fileset.h"
#include "formats/input/io/format.h"

/* Whether FOLDER holds one or more such traces, at any depth. */
bool ctf_recognize(struct fileset *folder);
/* FOLDER must outlive *STATE, which is set first and is for ctf_format. */
struct error *ctf_open(struct fileset *folder, struct recording *recording,
		       void **state) MUST_CHECK;

/* It has only read() and close(): its input is no single file. */
extern const struct input_format ctf_format;

#endif
