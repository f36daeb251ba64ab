#include "formats/input/text/unwrap.h"

#include "formats/input/io/format.h"

#define UTF8_BOM "\xef\xbb\xbf"

static bool returns_recognize(struct scan head)
{
	return !memchr(head.at, '\n', scan_left(&head)) && memchr(head.at, '\r', scan_left(&head));
}

static struct error *returns_copy(const struct source *source, struct scan head UNUSED,
				  struct spool *to, struct recording *recording UNUSED)
{
	SCOPED(free) char *block = xcalloc(1, COPY_SIZE);

	for (uint64_t offset = 0; offset < source->size; offset += COPY_SIZE) {
		size_t size = MIN(source->size - offset, COPY_SIZE);

		TRY(source_read(source, offset, block, size));
		for (size_t i = 0; i < size; i++)
			block[i] = block[i] == '\r' ? '\n' : block[i];
		TRY(spool_write(to, block, size));
	}
	return NULL;
}

/* From the outside in. */
static const struct layer {
	const char *name;
	bool (*recognize)(struct scan head);
	struct error *(*copy)(const struct source *source, struct scan head, struct spool *to,
			      struct recording *recording);
} layers[] = {
	{ "UTF-16", utf16_recognize, utf16_copy },
	{ "atrace -z", atrace_recognize, atrace_copy },
	{ "CR line ends", returns_recognize, returns_copy },
	{ "JSON", json_recognize, json_copy },
	{ "systrace HTML", html_recognize, html_copy },
};

void unwrap_replace(struct unwrapped *plain, struct spool *copy)
{
	if (plain->spool)
		spool_destroy(plain->spool);
	plain->spool = copy;
	plain->source = spool_source(copy);
}

static struct error *take_off(struct unwrapped *plain, const struct layer *layer,
			      struct recording *recording)
{
	size_t size = MIN(plain->source.size, HEAD_SIZE);
	SCOPED(free) char *bytes = xcalloc(1, size + 1);
	SCOPED(spool) struct spool *spool = NULL;
	struct scan head = { bytes, bytes + size };

	TRY(source_read(&plain->source, 0, bytes, size));
	while (scan_skip(&head, UTF8_BOM)) {
		plain->source.start += strlen(UTF8_BOM);
		plain->source.size -= strlen(UTF8_BOM);
	}
	if (!layer->recognize(head))
		return NULL;
	if (plain->source.is_stream)
		return error_new("a stream has to be plain text");
	TRY(spool_create(&spool));
	TRY(layer->copy(&plain->source, head, spool, recording));
	unwrap_replace(plain, TAKE(spool));
	text_list(&plain->layers, "%s", layer->name);
	return NULL;
}

struct error *unwrap_open(struct unwrapped *plain, const struct source *source,
			  struct recording *recording)
{
	plain->source = *source;
	for (size_t i = 0; i < COUNT_OF(layers); i++)
		TRY(take_off(plain, &layers[i], recording));
	return NULL;
}

void unwrap_close(struct unwrapped *plain)
{
	if (plain->spool)
		spool_destroy(plain->spool);
	free(plain->layers.at);
}
