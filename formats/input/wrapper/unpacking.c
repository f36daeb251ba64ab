#include "formats/input/wrapper/unpacking.h"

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

struct error *unpacking_lacks_memory(const char *wrapper_name)
{
	return error_new("there is not enough memory to unpack the %s data; allow more, or unpack "
			 "it first",
			 wrapper_name);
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
