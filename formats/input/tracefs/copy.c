#include "formats/input/tracefs/copy.h"

#include "formats/input/io/header_reader.h"

struct error *copy_read_text(struct copy *copy, const char *prefix, const char *name, size_t limit,
			     char **ret)
{
	struct member *member = fileset_find(copy->folder, prefix, name);

	/* Half a format or name would be believed. The archive's damage has been reported. */
	if (!member || member->cut)
		return NULL;
	TRY(fileset_open(copy->folder, member));

	struct header_reader input = { &member->source, .end = member->source.size };
	char *kept = *ret = header_text(&input, input.end, limit);

	fileset_close(copy->folder, member);
	for (const char *at = kept; *at; at++) {
		if (*at != '\r')
			*kept++ = *at;
	}
	*kept = '\0';
	return error_wrap(header_check(&input), "cannot read %s", member->path);
}
