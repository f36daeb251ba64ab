#include "analyzer/engine/kallsyms_file.h"

#include <inttypes.h>
#include <stdio.h>

#include "formats/input/wrapper/wrapper.h"
#include "formats/sheet/saved_text.h"
#include "util/whole_file.h"

#define KALLSYMS_MAX_SIZE ((size_t)KALLSYMS_MAX_MIB << 20)

const struct flag symbol_flags[] = {
	{ "kallsyms", 0, "FILE",
	  "a copy of /proc/kallsyms, for addresses that the trace has no symbol for",
	  .offset = offsetof(struct settings, kallsyms) },
	{ "symfs", 0, "DIR",
	  "the recorded machine's root file system, for the symbols of its programs",
	  .offset = offsetof(struct settings, symfs) },
	{ NULL },
};

static struct error *too_large(void)
{
	return error_new("it is larger than the limit of %d MiB", KALLSYMS_MAX_MIB);
}

static struct error *decompress(const struct wrapper *wrapper, struct text *bytes)
{
	SCOPED(spool) struct spool *spool = NULL;
	SCOPED(fileset) struct fileset *unpacked = NULL;
	uint64_t allowance = wrapper_allowance(bytes->count);

	if (wrapper->archive)
		return error_new("it is a %s archive; unpack it first", wrapper->name);
	TRY(spool_create(&spool));
	TRY(spool_write(spool, bytes->at, bytes->count));

	struct source source = spool_source(spool);

	TRY(wrapper_unpack(wrapper, &source, &allowance, 1, &unpacked));
	if (unpacked->damage)
		return error_new("%s", unpacked->damage);
	bytes->count = 0;
	if (!unpacked->members.count)
		return NULL;
	source = unpacked->members.at->source;
	if (source.size > KALLSYMS_MAX_SIZE)
		return too_large();
	VECTOR_RESERVE(bytes, source.size + 1);
	bytes->count = source.size;
	return source_read(&source, 0, bytes->at, source.size);
}

struct error *kallsyms_file_read(const char *path, struct kallsyms_file **ret)
{
	SCOPED(kallsyms_file) struct kallsyms_file *file = NEW(struct kallsyms_file);
	SCOPED(free) struct text bytes = { 0 };
	struct text text = { 0 };

	TRY(whole_file_read(path, KALLSYMS_MAX_MIB, &bytes));

	const struct wrapper *wrapper = wrapper_recognize((uint8_t *)bytes.at, bytes.count);

	if (wrapper)
		TRY(decompress(wrapper, &bytes));
	saved_text_decode(bytes.at, bytes.count, &text);
	file->text = text.at;

	bool is_hidden = text_after(text.at, "00000000");

	symbols_parse_kallsyms(&file->symbols, file->text);
	if (!file->symbols.count)
		return error_new(
			is_hidden ? "its addresses are all zero; copy /proc/kallsyms as root, "
				    "with kernel.kptr_restrict below 2"
				  : "it has no line like 'ffffffc008010000 T _stext'");
	*ret = TAKE(file);
	return NULL;
}

void kallsyms_file_destroy(struct kallsyms_file *file)
{
	free(file->symbols.at);
	free(file->text);
	free(file);
}

struct error *kallsyms_file_check(const struct kallsyms_file *file,
				  const struct recording *recording)
{
	const struct kernel_anchor *anchor = &recording->kernel_anchor;

	VECTOR_EACH(symbol, &file->symbols) {
		if (anchor->symbol && symbol->address != anchor->address &&
		    text_equal(symbol->text, anchor->symbol))
			return error_new(
				"it is from another boot or another kernel: it has %s at %#" PRIx64
				", and the recording has it at %#" PRIx64,
				anchor->symbol, symbol->address, anchor->address);
	}
	return NULL;
}
