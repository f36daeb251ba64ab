/*
 * A persistent ring buffer can hold the records of the boot before. The kernel lay elsewhere then,
 * while the recording's symbols and printk formats are those of the boot that read the buffer.
 */
#ifndef FORMATS_INPUT_BINARY_EARLIER_BOOT_H
#define FORMATS_INPUT_BINARY_EARLIER_BOOT_H

#include "formats/input/binary/symbols.h"

/* Zeroed, it stands for the present boot. */
struct earlier_boot {
	bool is_earlier;
	uint64_t text_start; /* where _text was; 0 if that is not told */
	/* Linux 6.12 to 6.14 tell instead how far the code and the data have moved. */
	bool has_deltas;
	uint64_t text_delta, data_delta;
};

/* From the text of an instance's last_boot_info. */
struct earlier_boot earlier_boot_parse(const char *text);

/*
 * Changes *ADDRESS to where that place lies in the boot of KALLSYMS. False if that is unknown.
 * BOOT may be NULL, for the present one.
 */
bool earlier_boot_move(const struct earlier_boot *boot, const struct symbols *kallsyms,
		       bool is_data, uint64_t *address);
/* The same, and then finds the symbol. Each module moves on its own, so none of theirs is given. */
const struct symbol *earlier_boot_symbol(const struct earlier_boot *boot,
					 const struct symbols *kallsyms, bool is_data,
					 uint64_t *address);

#endif
