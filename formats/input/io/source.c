#include "formats/input/io/source.h"

#include <errno.h>
#include <unistd.h>

struct error *source_read(const struct source *source, uint64_t offset, void *to, size_t size)
{
	if (offset > source->size || size > source->size - offset)
		return error_new("the file ends early");
	if (source->read)
		return source->read(source->file, source->start + offset, to, size)
			       ? NULL
			       : error_new("cannot read it as a stream");
	for (size_t done = 0; done < size;) {
		ssize_t got = pread(source->fd, (char *)to + done, size - done,
				    (off_t)(source->start + offset + done));

		if (got > 0)
			done += got;
		else if (!got)
			return error_new("the file ends early");
		else if (errno != EINTR)
			return error_errno("cannot read it");
	}
	return NULL;
}
