#include "formats/input/io/header_reader.h"

#include <inttypes.h>

#include "util/bytes.h"

struct error *header_check(struct header_reader *input)
{
	return TAKE(input->error);
}

static bool has(struct header_reader *input, uint64_t size)
{
	if (!input->error && (input->at > input->end || size > input->end - input->at))
		input->error = error_new("it ends early, at byte %" PRIu64, input->end);
	return !input->error;
}

void header_bytes(struct header_reader *input, void *to, size_t size)
{
	if (has(input, size) && input->source)
		input->error = source_read(input->source, input->at, to, size);
	else if (!input->error)
		memcpy(to, input->memory + input->at, size);
	if (input->error)
		memset(to, 0, size);
	else
		input->at += size;
}

void header_skip(struct header_reader *input, uint64_t size)
{
	if (has(input, size))
		input->at += size;
}

uint64_t header_number(struct header_reader *input, size_t size)
{
	uint8_t bytes[8];

	header_bytes(input, bytes, size);
	return load_unsigned(bytes, size, input->big_endian);
}

void header_string(struct header_reader *input, char *to, size_t room)
{
	for (size_t i = 0; i < room; i++) {
		header_bytes(input, to + i, 1);
		if (!to[i])
			return;
	}
	*to = '\0';
	input->error = error_new("the name before byte %" PRIu64 " does not end", input->at);
}

char *header_text(struct header_reader *input, uint64_t size, size_t limit)
{
	if (has(input, size) && size > limit)
		input->error = error_new("a part of %" PRIu64 " bytes passes the limit of %zu",
					 size, limit);
	if (input->error)
		return xstrdup("");

	char *text = xrealloc(NULL, size + 1, 1);

	header_bytes(input, text, size);
	text[size] = '\0';
	return text;
}
