#include "formats/input/intake.h"

#include <inttypes.h>

#include "util/bytes.h"

struct error *intake_check(struct intake *intake)
{
	return TAKE(intake->error);
}

static bool has(struct intake *intake, uint64_t size)
{
	if (!intake->error && (intake->at > intake->end || size > intake->end - intake->at))
		intake->error = error_new("it ends early, at byte %" PRIu64, intake->end);
	return !intake->error;
}

void intake_bytes(struct intake *intake, void *to, size_t size)
{
	if (has(intake, size) && intake->source)
		intake->error = source_read(intake->source, intake->at, to, size);
	else if (!intake->error)
		memcpy(to, intake->memory + intake->at, size);
	if (intake->error)
		memset(to, 0, size);
	else
		intake->at += size;
}

void intake_skip(struct intake *intake, uint64_t size)
{
	if (has(intake, size))
		intake->at += size;
}

uint64_t intake_number(struct intake *intake, size_t size)
{
	uint8_t bytes[8];

	intake_bytes(intake, bytes, size);
	return load_unsigned(bytes, size, intake->big_endian);
}

void intake_string(struct intake *intake, char *to, size_t room)
{
	for (size_t i = 0; i < room; i++) {
		intake_bytes(intake, to + i, 1);
		if (!to[i])
			return;
	}
	*to = '\0';
	intake->error = error_new("the name before byte %" PRIu64 " does not end", intake->at);
}

char *intake_text(struct intake *intake, uint64_t size, size_t limit)
{
	if (has(intake, size) && size > limit)
		intake->error = error_new("a part of %" PRIu64 " bytes passes the limit of %zu",
					  size, limit);
	if (intake->error)
		return xstrdup("");

	char *text = xrealloc(NULL, size + 1, 1);

	intake_bytes(intake, text, size);
	text[size] = '\0';
	return text;
}
