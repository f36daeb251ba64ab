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
			     uint64_t *allowance, unsigned int threads, struct fileset **ret)
{
	SCOPED(fileset) struct fileset *folder = NEW(struct fileset);

	TRY(wrapper->unpack(&(struct unpacking){ packed, folder, allowance, threads }));
	if (!wrapper->archive && folder->spool)
		fileset_add(folder, "", spool_source(folder->spool), folder->damage);
	fileset_sort(folder);
	*ret = TAKE(folder);
	return NULL;
}
