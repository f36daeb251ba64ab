/* Finds the copy in its folder, and reads what describes the records. */
#include "formats/input/tracefs/tracefs.h"

#include <fnmatch.h>

#include "formats/input/io/header_reader.h"
#include "formats/input/tracefs/copy.h"
#include "util/text.h"

/* The length of what comes before PART in PATH, where that is whole folders; else -1. */
static ptrdiff_t prefix_length(const char *path, const char *part)
{
	const char *at = strstr(path, part);

	return at && (at == path || at[-1] == '/') ? at - path : -1;
}

static ptrdiff_t root_length(const char *path)
{
	return MAX(prefix_length(path, HEADER_PAGE), prefix_length(path, "per_cpu/cpu"));
}

bool tracefs_recognize(const struct fileset *folder)
{
	VECTOR_EACH(member, &folder->members) {
		if (root_length(member->path) >= 0)
			return true;
	}
	return false;
}

/* An instance looks like a tracefs of its own, so the root is the outermost. */
static struct error *find_root(struct copy *copy)
{
	const char *root = "";
	ptrdiff_t shortest = PTRDIFF_MAX;

	VECTOR_EACH(member, &copy->folder->members) {
		ptrdiff_t length = root_length(member->path);

		if (length >= 0 && length < shortest) {
			root = member->path;
			shortest = length;
		}
	}
	copy->root = xstrndup(root, shortest);
	VECTOR_EACH(member, &copy->folder->members) {
		const char *inside = text_after(member->path, copy->root);
		ptrdiff_t length = root_length(member->path);

		if (length < 0 ||
		    (inside && (length == shortest || text_after(inside, "instances/"))))
			continue;

		SCOPED(free) char *other = xstrndup(member->path, length);

		return error_new("it holds several copies of tracefs, in './%s' and './%s'; unpack "
				 "it and name those to read",
				 copy->root, other);
	}
	return NULL;
}

static struct error *read_layout(struct copy *copy)
{
	SCOPED(free) char *text = NULL;

	TRY(copy_read_text(copy, copy->root, HEADER_PAGE, SETTING_MAX_SIZE, &text));
	if (!text)
		return error_new("this copy of tracefs lacks " HEADER_PAGE);
	if (!*text)
		return error_new(HEADER_PAGE
				 " is empty; the files of tracefs give their size as 0, "
				 "so copy them with cat before you pack them");
	return page_layout_parse(text, strlen(text), &copy->ring.layout);
}

/* PATH ends in "/SYSTEM/EVENT/format". For the caller to free. */
static char *system_of(const char *path)
{
	const char *end = memrchr(path, '/', strrchr(path, '/') - path);
	const char *start = (const char *)memrchr(path, '/', end - path) + 1;

	return xstrndup(start, end - start);
}

/* An event has the same ID in every instance, so it does not matter where its format is from. */
static struct error *read_formats(struct copy *copy)
{
	bool found = false;

	VECTOR_EACH(member, &copy->folder->members) {
		const char *path = text_after(member->path, copy->root);
		SCOPED(free) char *text = NULL;

		if (!path || (fnmatch("events/*/*/format", path, FNM_PATHNAME) &&
			      fnmatch("instances/*/events/*/*/format", path, FNM_PATHNAME)))
			continue;
		TRY(copy_read_text(copy, member->path, "", FORMAT_MAX_SIZE, &text));

		SCOPED(free) char *system = system_of(path);

		found |= text && schema_add_format(copy->ring.schema, system, text, strlen(text));
	}
	return found ? NULL : error_new("this copy of tracefs lacks events/SYSTEM/EVENT/format");
}

/* The output of `uname -a` or `uname -snrm`, or just that of `uname -r`. */
static void take_uname(struct recording *recording, char *text)
{
	const char *release = NULL, *machine = NULL;

	for (char *word; (word = strsep(&text, " \n"));) {
		if (!release && is_digit(*word) && strchr(word, '.'))
			release = word;
		else if (release && *word && !strchr(word, '/') && !text_equal(word, "unknown") &&
			 !text_equal(word, "Toybox") && !text_equal(word, "Android"))
			machine = word;
	}
	recording->kernel = release ? xstrdup(release) : NULL;
	recording->architecture = machine ? xstrdup(machine) : NULL;
}

/* All of these may be absent. The last three are not part of tracefs, but may be saved in the copy.
 */
static struct error *read_names(struct copy *copy)
{
	SCOPED(free) char *comms = NULL;
	SCOPED(free) char *tgids = NULL;
	SCOPED(free) char *printk = NULL;
	SCOPED(free) char *symbols = NULL;
	SCOPED(free) char *uname = NULL;

	TRY(copy_read_text(copy, copy->root, "saved_cmdlines", SECTION_MAX_SIZE, &comms));
	TRY(copy_read_text(copy, copy->root, "saved_tgids", SECTION_MAX_SIZE, &tgids));
	TRY(copy_read_text(copy, copy->root, "printk_formats", SECTION_MAX_SIZE, &printk));
	TRY(copy_read_text(copy, copy->root, "kallsyms", SECTION_MAX_SIZE, &symbols));
	TRY(copy_read_text(copy, copy->root, "uname", SETTING_MAX_SIZE, &uname));
	TRY(copy_read_text(copy, copy->root, "energy_model", SECTION_MAX_SIZE,
			   &copy->ring.recording->energy_model));
	if (tgids)
		recording_load_tgids(copy->ring.recording, tgids, strlen(tgids));
	if (comms)
		recording_load_comms(copy->ring.recording, comms, strlen(comms));
	if (uname)
		take_uname(copy->ring.recording, uname);
	schema_set_printk_formats(copy->ring.schema, TAKE(printk));
	schema_set_symbols(copy->ring.schema, TAKE(symbols));
	return NULL;
}

struct error *tracefs_open(struct fileset *folder, struct recording *recording, void **state)
{
	struct copy *copy = *state = NEW(struct copy);
	struct ring *ring = &copy->ring;

	copy->folder = folder;
	ring->recording = recording;
	recording->has_contexts = true;
	recording->format = xstrdup("copy of tracefs");
	TRY(find_root(copy));
	TRY(read_layout(copy));
	TRY(copy_find_buffers(copy));
	ring->schema = schema_create(ring->layout.big_endian, ring->layout.long_size);
	TRY(read_formats(copy));
	return read_names(copy);
}

static struct error *tracefs_read(void *state, const struct request *request)
{
	struct copy *copy = state;

	copy->ring.recording->found.has_unplaced_loss |= copy->lacks_cpus;
	return ring_read(&copy->ring, request);
}

static struct error *tracefs_may_hold_copies(void *state, unsigned int threads, bool *ret)
{
	struct copy *copy = state;

	return ring_may_hold_copies(&copy->ring, threads, ret);
}

static void tracefs_close(void *state)
{
	struct copy *copy = state;

	VECTOR_EACH(folder, &copy->mended)
		fileset_destroy(*folder);
	free(copy->mended.at);
	ring_deinit(&copy->ring);
	free(copy->root);
	free(copy);
}

static struct ring *tracefs_ring(void *state)
{
	return &((struct copy *)state)->ring;
}

const struct input_format tracefs_format = { .read = tracefs_read,
					     .ring = tracefs_ring,
					     .close = tracefs_close,
					     .may_hold_copies = tracefs_may_hold_copies };
