#include "formats/input/ctf/metadata.h"

#ifdef HAVE_BABELTRACE2
#include <babeltrace2/babeltrace.h>
#endif

#include "util/bytes.h"
#include "util/text.h"

/* The version, the byte order and the tracer's name all stand within this. */
#define HEAD_SIZE (64 << 10)
#define PACKET_MAGIC 0x75d11d57
/* Where a packet's header has the major version. */
#define PACKET_VERSION_AT 35
#define SIGNATURE "/* CTF 1.8 */\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The head ends in a zero, which `count` leaves out. */
static struct error *read_head(const struct source *metadata, struct text *head)
{
	size_t size = MIN(metadata->size, HEAD_SIZE);

	VECTOR_RESERVE(head, size + 1);
	head->count = size;
	head->at[size] = '\0';
	return source_read(metadata, 0, head->at, size);
}

static enum metadata_form form_of(const struct text *head)
{
	const uint8_t *bytes = (const uint8_t *)head->at;

	if (head->count > PACKET_VERSION_AT &&
	    (load_u32(bytes, true) == PACKET_MAGIC || load_u32(bytes, false) == PACKET_MAGIC))
		return bytes[PACKET_VERSION_AT] == 2 ? METADATA_VERSION_2 : METADATA_VERSION_1;
	if (text_after(head->at, "/* CTF 1"))
		return METADATA_VERSION_1;
	/* Version 2 is a sequence of JSON objects, each after this separator. */
	if (*head->at == '\x1e' && head->at[1 + strspn(head->at + 1, " \t\r\n")] == '{')
		return METADATA_VERSION_2;
	/* Version 1 has to have a block "trace" with this entry. */
	return strstr(head->at, "trace") && strstr(head->at, "byte_order") ? METADATA_UNSIGNED
									   : METADATA_UNKNOWN;
}

struct error *metadata_find_form(const struct source *metadata, enum metadata_form *ret)
{
	SCOPED(free) struct text head = { 0 };

	TRY(read_head(metadata, &head));
	*ret = form_of(&head);
	return NULL;
}

struct error *metadata_check_form(enum metadata_form form)
{
	if (form == METADATA_UNKNOWN)
		return error_new("it has the streams of a CTF trace, but its file 'metadata' is "
				 "empty or damaged, and nothing can be read without that");
#ifdef HAVE_BABELTRACE2
	if (form == METADATA_VERSION_2 && bt_version_get_major() == 2 && !bt_version_get_minor())
		return error_new(
			"it is in CTF 2, which needs libbabeltrace2 2.1 or later, and this machine "
			"has 2.0.%u; install a later one, or have LTTng write CTF 1.8",
			bt_version_get_patch());
#endif
	return NULL;
}

struct error *metadata_copy(const struct source *metadata, bool is_salvaged,
			    struct scratch *scratch)
{
	static const char tracer[] = "lttng-modules\"";
	SCOPED(free) struct text head = { 0 };
	size_t start = 0;

	TRY(read_head(metadata, &head));
	if (form_of(&head) == METADATA_UNSIGNED) {
		TRY(scratch_write(scratch, SIGNATURE, strlen(SIGNATURE)));
		start = text_after(head.at, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	}

	/*
	 * To mend a fault of LTTng before 2.11, the library decodes each stream's last packet as it
	 * opens the trace, and refuses all of it if that packet is damaged. It goes by the tracer's
	 * name, so the copy has that with a capital letter.
	 */
	char *name = is_salvaged ? memmem(head.at, head.count, tracer, strlen(tracer)) : NULL;

	if (name)
		*name = 'L';
	TRY(scratch_write(scratch, head.at + start, head.count - start));
	return scratch_copy(scratch, metadata, head.count, metadata->size - head.count);
}
