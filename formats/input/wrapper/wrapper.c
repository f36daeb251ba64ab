#include "formats/input/wrapper/wrapper.h"

const struct wrapper *wrapper_recognize(const uint8_t *head, size_t size)
{
	static const struct wrapper *const wrappers[] = {
		&gzip_wrapper, &zstd_wrapper, &xz_wrapper, &zip_wrapper, &tar_wrapper,
	};

	for (size_t i = 0; i < COUNT_OF(wrappers); i++)
		if (wrappers[i]->recognize(head, size))
			return wrappers[i];
	return NULL;
}

uint64_t wrapper_allowance(uint64_t size)
{
	return ((uint64_t)UNPACKED_BASE_MIB << 20) +
	       MIN(size, INT64_MAX / UNPACKED_RATIO) * UNPACKED_RATIO;
}

struct error *wrapper_unpack(const struct wrapper *wrapper, const struct source *packed,
			     uint64_t *allowance, struct fileset **ret)
{
	SCOPED(fileset) struct fileset *folder = NEW(struct fileset);

	TRY(wrapper->unpack(&(struct unpacking){ packed, folder, allowance }));
	if (!wrapper->archive && folder->spool)
		fileset_add(folder, "", spool_source(folder->spool), folder->damage);
	fileset_sort(folder);
	*ret = TAKE(folder);
	return NULL;
}

struct error *unpacking_read(const struct unpacking *unpacking, uint64_t *offset, void *block,
			     size_t *size)
{
	uint64_t start = MIN(*offset, unpacking->packed->size);

	*size = MIN(unpacking->packed->size - start, WRAPPER_BLOCK);
	*offset = start + *size;
	return source_read(unpacking->packed, start, block, *size);
}

struct error *unpacking_write(struct unpacking *unpacking, const void *bytes, size_t size)
{
	if (size > *unpacking->allowance)
		return error_new("it unpacks to more than %d MiB plus %d times its size, which is "
				 "the limit; if it really is a trace, unpack it first",
				 UNPACKED_BASE_MIB, UNPACKED_RATIO);
	*unpacking->allowance -= size;
	if (!unpacking->folder->spool)
		TRY(spool_create(&unpacking->folder->spool));
	return spool_write(unpacking->folder->spool, bytes, size);
}

struct error *wrapper_lacks_memory(const struct wrapper *wrapper)
{
	return error_new("there is not enough memory to unpack the %s data; allow more, or unpack "
			 "it first",
			 wrapper->name);
}

void unpacking_damage(struct unpacking *unpacking, const char *format, ...)
{
	va_list arguments;

	if (unpacking->folder->damage)
		return;
	va_start(arguments, format);
	unpacking->folder->damage = xvasprintf(format, arguments);
	va_end(arguments);
}
