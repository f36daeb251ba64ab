#include "formats/input/text/tgids.h"

#include "formats/input/text/line_prefix.h"
#include "formats/input/text/lines.h"
#include "formats/input/text/pid_namespace.h"

/* A text that has no such column in this many records is not read further. */
#define RECORDS_TRIED 1000

struct tgid_search {
	struct recording *recording;
	uint64_t records;
	bool has_column;
	struct lines lines;
	struct name_cache names;
	struct prefix_parser prefixes;
};

static struct error *search_block(struct tgid_search *search, const struct text_pass *pass,
				  uint64_t index)
{
	TRY(lines_load(&search->lines, &pass->source, index));
	for (struct scan line; lines_next(&search->lines, &line);) {
		struct line_prefix head;

		line = line_trimmed(line);
		if (!line_prefix_parse(&search->prefixes, &line, &head))
			continue;
		search->records++;
		search->has_column |= head.tgid != 0;
		if (pass->pid_namespace)
			pid_namespace_translate(pass->pid_namespace, lines_position(&search->lines),
						&head);
		recording_add_tgid(search->recording, head.pid, head.tgid);
	}
	return NULL;
}

struct error *text_find_tgids(const struct text_pass *pass, struct recording *recording)
{
	SCOPED(free) struct tgid_search *search = NEW(struct tgid_search);
	struct error *error = NULL;

	search->recording = recording;
	search->names.names = recording->names;
	search->prefixes.names = &search->names;
	for (uint64_t index = 0; index < lines_block_count(&pass->source) && !error &&
				 (search->has_column || search->records < RECORDS_TRIED);
	     index++)
		error = search_block(search, pass, index);
	free(search->lines.buffer);
	return error;
}
