/* Finds the trace in a folder, and puts it where and how libbabeltrace2 can open it. */
#include "formats/input/ctf/ctf.h"

#include <inttypes.h>

#include "formats/input/ctf/metadata.h"
#include "formats/input/ctf/salvage.h"
#include "formats/input/ctf/trace.h"
#include "formats/input/wrapper/wrapper.h"
#include "util/text.h"

#define NAMES_LISTED 4
#define METADATA "metadata"
#define NEIGHBOURS_TRIED 64

#ifdef HAVE_BABELTRACE2
#define HAS_LIBRARY true
#else
#define HAS_LIBRARY false
#endif

static const char *file_name(const struct member *member)
{
	return strrchr(member->path, '/') ? strrchr(member->path, '/') + 1 : member->path;
}

/* As the library sees it, any file beside the metadata that is not hidden is a stream. */
static bool is_beside(const struct member *member, const struct member *metadata)
{
	size_t length = file_name(metadata) - metadata->path;

	return file_name(member) == member->path + length &&
	       strncmp(member->path, metadata->path, length) == 0 && *file_name(member) &&
	       *file_name(member) != '.';
}

static enum metadata_form form_of(const struct fileset *folder, struct member *member)
{
	enum metadata_form form = METADATA_UNKNOWN;

	error_destroy(fileset_open(folder, member) ?: metadata_find_form(&member->source, &form));
	fileset_close(folder, member);
	return form;
}

static bool is_stream(const struct fileset *folder, struct member *member)
{
	uint8_t head[4];
	SCOPED(error)
	struct error *error =
		fileset_open(folder, member) ?: source_read(&member->source, 0, head, sizeof(head));

	fileset_close(folder, member);
	return !error && is_packet_magic(head);
}

/* Even if it is damaged, the streams that are listed near it tell what it is. */
static bool is_metadata(const struct fileset *folder, struct member *member)
{
	size_t place = member - folder->members.at;

	if (!text_equal(file_name(member), METADATA))
		return false;
	if (form_of(folder, member) != METADATA_UNKNOWN)
		return true;
	for (size_t i = place - MIN(place, NEIGHBOURS_TRIED);
	     i < MIN(place + NEIGHBOURS_TRIED, folder->members.count); i++) {
		if (is_beside(&folder->members.at[i], member) &&
		    is_stream(folder, &folder->members.at[i]))
			return true;
	}
	return false;
}

bool ctf_recognize(struct fileset *folder)
{
	VECTOR_EACH(member, &folder->members) {
		if (is_metadata(folder, member))
			return true;
	}
	return false;
}

/* A session keeps the traces of programs beside the kernel's. */
static bool is_of_programs(const struct member *member)
{
	return text_after(member->path, "ust/") || strstr(member->path, "/ust/");
}

/* Leaves RET as it is if there is none of the kernel. */
static struct error *find_metadata(struct fileset *folder, struct recording *recording,
				   struct member **ret)
{
	SCOPED(free) struct text names = { 0 };
	size_t count = 0;

	VECTOR_EACH(member, &folder->members) {
		if (!is_metadata(folder, member))
			continue;
		if (is_of_programs(member)) {
			notes_add(
				&recording->warnings,
				"only the kernel's events are read from a session; skipped: ust/");
			continue;
		}
		*ret = member;
		if (count++ < NAMES_LISTED)
			text_list(&names, "./%.*s", (int)(file_name(member) - member->path),
				  member->path);
	}
	if (count > 1)
		return error_new(
			"it holds %zu CTF traces (%s%s); name the folders of those to read", count,
			names.at, count > NAMES_LISTED ? ", ..." : "");
	return NULL;
}

static struct error *learn_layout(struct fileset *folder, const struct member *metadata,
				  struct packet_layout *layout)
{
	VECTOR_EACH(member, &folder->members) {
		if (!is_beside(member, metadata))
			continue;
		TRY(fileset_open(folder, member));
		TRY(packet_layout_learn(layout, &member->source));
		fileset_close(folder, member);
	}
	return NULL;
}

/* LTTng calls the files of a split stream CHANNEL_CPU_0, CHANNEL_CPU_1 and so on. */
static bool is_continued(const struct fileset *folder, const struct member *member)
{
	const char *number = strrchr(member->path, '_');

	if (!number || number == member->path || !is_digit(number[-1]) || !is_digit(number[1]))
		return false;

	SCOPED(free)
	char *next = xasprintf("%.*s_%llu", (int)(number - member->path), member->path,
			       strtoull(number + 1, NULL, 10) + 1);
	const char *cpu = number - 1;

	while (cpu > member->path && is_digit(*cpu))
		cpu--;
	return *cpu == '_' && fileset_find(folder, "", next);
}

static struct error *salvage_member(struct ctf_trace *trace, const struct fileset *folder,
				    const struct packet_layout *layout, const struct member *member)
{
	const char *name = file_name(member), *number = strrchr(name, '_');
	struct salvage salvage;

	TRY(salvage_stream(layout, &member->source, !is_continued(folder, member), trace->scratch,
			   &salvage));
	/* A stream's name ends in a number. Other files are notes that someone left there. */
	if (!salvage.damage || (!salvage.packets && !(number && is_digit(number[1]))))
		return NULL;
	recording_damage(trace->recording, "%s at offset %#" PRIx64 ": %s", name,
			 salvage.damage_offset, salvage.damage);
	trace->is_salvaged = true;
	trace->lacks_streams |= !salvage.packets;
	return NULL;
}

/* With a LAYOUT, only the sound packets are copied. Without, streams on disk are linked to. */
static struct error *copy_trace(struct ctf_trace *trace, struct fileset *folder,
				const struct member *metadata, const struct packet_layout *layout)
{
	if (trace->scratch)
		scratch_destroy(TAKE(trace->scratch));
	TRY(scratch_create(&trace->scratch));
	free(trace->directory);
	trace->directory = xstrdup(trace->scratch->path);
	VECTOR_EACH(member, &folder->members) {
		if (!is_beside(member, metadata))
			continue;
		if (folder->directory && !layout && member != metadata) {
			SCOPED(free)
			char *path = xasprintf("%s/%s", folder->directory, member->path);

			TRY(scratch_link(trace->scratch, file_name(member), path));
			continue;
		}
		TRY(fileset_open(folder, member));
		TRY(scratch_start_file(trace->scratch, file_name(member)));
		if (member == metadata)
			TRY(metadata_copy(&member->source, layout, trace->scratch));
		else if (layout)
			TRY(salvage_member(trace, folder, layout, member));
		else
			TRY(scratch_copy(trace->scratch, &member->source, 0, member->source.size));
		fileset_close(folder, member);
	}
	return NULL;
}

struct error *ctf_open(struct fileset *folder, struct recording *recording, void **state)
{
	struct ctf_trace *trace = *state = NEW(struct ctf_trace);
	struct member *metadata = NULL;
	struct packet_layout layout = { 0 };
	SCOPED(free) struct message description = { 0 };

	if (!HAS_LIBRARY)
		return error_new(
			"it is a CTF trace, and this build of ftally is without libbabeltrace2; "
			"install libbabeltrace2-dev and build it again");
	trace->recording = recording;
	trace->lacks_streams = folder->incomplete;
	TRY(find_metadata(folder, recording, &metadata));
	if (!metadata)
		return error_new("the session has no trace of the kernel; record with 'lttng "
				 "enable-event --kernel'");

	enum metadata_form form = form_of(folder, metadata);

	TRY(metadata_check_form(form));
	/* The library would open a FIFO among the streams too, and wait on it. */
	TRY(learn_layout(folder, metadata, &layout));
	if (folder->directory && form != METADATA_UNSIGNED)
		trace->directory =
			xasprintf("%s/%.*s", folder->directory,
				  (int)(file_name(metadata) - metadata->path), metadata->path);
	else
		TRY(copy_trace(trace, folder, metadata, NULL));

	SCOPED(error) struct error *refusal = ctf_describe(trace->directory, &description);

	if (refusal) {
		TRY(copy_trace(trace, folder, metadata, &layout));
		TRY(error_wrap(ctf_describe(trace->directory, &description),
			       "the CTF trace cannot be opened"));
	}
	return ctf_adopt_description(trace, &description);
}

static struct error *read_trace(void *state, const struct request *request)
{
	return ctf_read(state, request);
}

static void close_trace(void *state)
{
	struct ctf_trace *trace = state;

	VECTOR_EACH(event, &trace->events)
		free(event->fields.at);
	free(trace->events.at);
	free(trace->streams.at);
	free(trace->directory);
	if (trace->scratch)
		scratch_destroy(trace->scratch);
	free(trace);
}

const struct input_format ctf_format = { .read = read_trace, .close = close_trace };
