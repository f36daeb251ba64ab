#include "formats/input/archive_trace.h"

#include "formats/input/recognize.h"
#include "util/text.h"

#define NAMES_LISTED 4

/* Only the text reader can tell a text trace from notes, so it is asked to open the file. */
static bool is_trace(const struct file_head *head, const struct source *source)
{
	struct file_kind kind;
	SCOPED(error) struct error *error = recognize_file(head, &kind);

	if (error || !file_kind_is_text(kind))
		return !error;

	SCOPED(recording) struct recording *scratch = recording_create();
	void *state = NULL;

	error = text_format.open(source, scratch, &state);
	text_format.close(state);
	return !error;
}

struct error *archive_find_trace(const struct fileset *archive, const struct member **ret)
{
	SCOPED(free) struct file_head *head = NEW(struct file_head);
	SCOPED(free) struct text names = { 0 };
	size_t traces = 0;

	VECTOR_EACH(member, &archive->members) {
		TRY(file_head_read(head, &member->source));
		/* A lone file is taken as it is, so that its reader can say what is wrong. */
		if (archive->members.count > 1 && !is_trace(head, &member->source))
			continue;
		*ret = member;
		if (traces++ <= NAMES_LISTED)
			text_list(&names, "%s", traces > NAMES_LISTED ? "..." : member->path);
	}
	if (traces > 1)
		return error_new(
			"the archive holds %zu traces (%s); unpack it and name those to read",
			traces, names.at);
	if (!traces)
		return error_new("the archive holds no trace");
	return NULL;
}
