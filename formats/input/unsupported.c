#include "formats/input/unsupported.h"

#include "util/text.h"

#define CTF                                                                                       \
	"it is a CTF trace, as from LTTng, which ftally does not read; record with trace-cmd or " \
	"tracefs instead, or give the perf.data that it was converted from"
#define PACKED(tool) "it is packed with " tool ", which ftally does not read; unpack it first"
#define REDIRECTED                                                                                  \
	"it is a binary file that was saved as UTF-16 text, as PowerShell's '>' does, which loses " \
	"data; copy it again with 'adb pull' or scp"
#define SIGN(magic, message)                      \
	{                                         \
		magic, sizeof(magic) - 1, message \
	}

static const struct sign {
	const char *magic;
	size_t size;
	const char *message;
} signs[] = {
	SIGN("/* CTF 1", CTF),
	SIGN("\x1e{", CTF), /* version 2 has its metadata as a JSON sequence */
	SIGN("\x57\x1d\xd1\x75", CTF), /* a packet of metadata, in either byte order */
	SIGN("\x75\xd1\x1d\x57", CTF),
	SIGN("\xc1\x1f\xfc\xc1", CTF), /* a packet of events */
	SIGN("\xc1\xfc\x1f\xc1", CTF),
	SIGN("BZh", PACKED("bzip2")),
	SIGN("\x04\x22\x4d\x18", PACKED("lz4")),
	SIGN("\x89LZO", PACKED("lzop")),
	SIGN("7z\xbc\xaf", PACKED("7-Zip")),
	SIGN("\xff\xfe\x17\0\x08\0D\0", REDIRECTED),
	SIGN("\xff\xfeP\0E\0R\0F\0I\0L\0E\0", REDIRECTED),
	SIGN("\xff\xfe\x1f\0", REDIRECTED),
};

struct error *refuse_unsupported_file(const uint8_t *head, size_t size)
{
	for (size_t i = 0; i < COUNT_OF(signs); i++)
		if (size >= signs[i].size && memcmp(head, signs[i].magic, signs[i].size) == 0)
			return error_new("%s", signs[i].message);
	return NULL;
}

struct error *refuse_unsupported_folder(const struct fileset *folder)
{
	VECTOR_EACH(member, &folder->members) {
		uint8_t head[8];

		if (!text_equal(basename(member->path), "metadata"))
			continue;
		TRY(fileset_open(folder, member));
		if (member->source.size < sizeof(head))
			continue;
		TRY(source_read(&member->source, 0, head, sizeof(head)));
		TRY(refuse_unsupported_file(head, sizeof(head)));
	}
	return NULL;
}
