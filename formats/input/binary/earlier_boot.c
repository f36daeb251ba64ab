#include "formats/input/binary/earlier_boot.h"

#include "util/text.h"

/* "ffffffff9a000000\t[kernel]" and a line for each module, or "text delta:\t-4096" and the data's.
 */
struct earlier_boot earlier_boot_parse(const char *text)
{
	const char *kernel = strstr(text, "[kernel]"), *code = strstr(text, "text delta:");
	const char *data = strstr(text, "data delta:");
	struct earlier_boot boot = { .is_earlier = *text && !strstr(text, "# Current") };

	if (kernel) {
		const char *feed = memrchr(text, '\n', kernel - text);

		boot.text_start = strtoull(feed ? feed + 1 : text, NULL, 16);
	} else if (code && data) {
		boot.has_deltas = true;
		boot.text_delta = strtoll(strchr(code, ':') + 1, NULL, 10);
		boot.data_delta = strtoll(strchr(data, ':') + 1, NULL, 10);
		boot.is_earlier = boot.text_delta || boot.data_delta;
	}
	return boot;
}

bool earlier_boot_move(const struct earlier_boot *boot, const struct symbols *kallsyms,
		       bool is_data, uint64_t *address)
{
	if (!boot)
		return true;
	if (boot->has_deltas)
		*address += is_data ? boot->data_delta : boot->text_delta;
	else if (boot->text_start && kallsyms->text_start && *address >= boot->text_start)
		*address += kallsyms->text_start - boot->text_start;
	else
		return false;
	return true;
}

const struct symbol *earlier_boot_symbol(const struct earlier_boot *boot,
					 const struct symbols *kallsyms, bool is_data,
					 uint64_t *address)
{
	if (!earlier_boot_move(boot, kallsyms, is_data, address))
		return NULL;

	const struct symbol *symbol = symbols_find(kallsyms, *address);

	if (!boot || !symbol)
		return symbol;
	/* What lies between the kernel's last symbol and a module is no part of that symbol. */
	if (symbol->is_in_module || (symbol->address != *address && symbol[1].is_in_module))
		return NULL;
	return symbol;
}
