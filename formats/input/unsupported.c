#include "formats/input/unsupported.h"

#define CTF "it is one file of a CTF trace; name the folder that holds it, or an archive of that"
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
