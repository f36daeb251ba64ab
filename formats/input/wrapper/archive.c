/* The wrappers that libarchive reads: tar, zip and xz. */
#include "formats/input/wrapper/wrapper.h"

#define TAR_MAGIC_AT 257

static bool xz_recognize(const uint8_t *head, size_t size)
{
	return HAS_MAGIC(head, size, "\3757zXZ\0");
}

static bool zip_recognize(const uint8_t *head, size_t size)
{
	return HAS_MAGIC(head, size, "PK\3\4") || HAS_MAGIC(head, size, "PK\5\6");
}

static bool tar_recognize(const uint8_t *head, size_t size)
{
	return size >= TAR_BLOCK && (memcmp(head + TAR_MAGIC_AT, "ustar", 6) == 0 ||
				     memcmp(head + TAR_MAGIC_AT, "ustar  ", 8) == 0);
}

#ifdef HAVE_LIBARCHIVE

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <locale.h>

#include "util/text.h"

struct extraction {
	struct unpacking *unpacking;
	const struct wrapper *wrapper;
	struct archive *archive;
	uint64_t offset; /* of the next read */
	bool exhausted; /* the library asked for more than there is */
	struct error *failure; /* no fault of the data: a failed read, or a lack of memory */
	uint8_t packed[WRAPPER_BLOCK], plain[WRAPPER_BLOCK];
};

static la_ssize_t on_read(struct archive *archive UNUSED, void *context, const void **block)
{
	struct extraction *extraction = context;
	size_t size = 0;

	if (!extraction->failure)
		extraction->failure = unpacking_read(extraction->unpacking, &extraction->offset,
						     extraction->packed, &size);
	extraction->exhausted = !size;
	*block = extraction->packed;
	return extraction->failure ? ARCHIVE_FATAL : (la_ssize_t)size;
}

static la_int64_t on_skip(struct archive *archive UNUSED, void *context, la_int64_t distance)
{
	struct extraction *extraction = context;
	uint64_t left = extraction->unpacking->packed->size - extraction->offset;
	uint64_t skipped = MIN((uint64_t)distance, left);

	extraction->offset += skipped;
	return (la_int64_t)skipped;
}

static la_int64_t on_seek(struct archive *archive UNUSED, void *context, la_int64_t distance,
			  int whence)
{
	struct extraction *extraction = context;
	uint64_t size = extraction->unpacking->packed->size;
	uint64_t from = whence == SEEK_END ? size : whence == SEEK_CUR ? extraction->offset : 0;

	if (from + (uint64_t)distance > size)
		return ARCHIVE_FATAL;
	extraction->offset = from + (uint64_t)distance;
	return (la_int64_t)extraction->offset;
}

static void report_failure(struct extraction *extraction)
{
	const char *cause = archive_error_string(extraction->archive) ?: "no cause given";
	const char *name = extraction->wrapper->name;

	if (archive_errno(extraction->archive) == ENOMEM)
		extraction->failure = extraction->failure ?: unpacking_lacks_memory(name);
	else if (extraction->exhausted)
		unpacking_damage(extraction->unpacking, "the %s data is cut short at byte %" PRIu64,
				 name, extraction->offset);
	else
		unpacking_damage(extraction->unpacking,
				 "the %s data is corrupt near byte %" PRId64
				 " (%s), and what it gave before that may be wrong",
				 name, (int64_t)archive_filter_bytes(extraction->archive, -1),
				 cause);
}

/* Appends the current entry's data to the spool. */
static struct error *spool_entry(struct extraction *extraction, struct source *source, bool *cut)
{
	struct fileset *folder = extraction->unpacking->folder;
	uint64_t size = 0;
	la_ssize_t got;

	do {
		/*
		 * libarchive discards the output of a read that fails, so we ask for little at a
		 * time.
		 */
		got = archive_read_data(extraction->archive, extraction->plain, WRAPPER_BLOCK / 8);
		TRY(unpacking_write(extraction->unpacking, extraction->plain, MAX(got, 0)));
		size += MAX(got, 0);
	} while (got > 0);
	*source = spool_source(folder->spool);
	source->start = source->size - size;
	source->size = size;
	*cut = got < 0;
	if (*cut)
		report_failure(extraction);
	return NULL;
}

/* A tar archive holds its files as they are, so they need no copy. */
static struct source view_entry(struct extraction *extraction, uint64_t size)
{
	const struct source *packed = extraction->unpacking->packed;
	uint64_t start = MIN((uint64_t)archive_filter_bytes(extraction->archive, 0), packed->size);

	return (struct source){ packed->fd, packed->start + start,
				MIN(size, packed->size - start) };
}

/* What macOS adds to the archives that it makes. */
static bool is_litter(const char *path)
{
	const char *name = basename(path);

	return strstr(path, "__MACOSX/") || text_after(name, "._") || text_equal(name, ".DS_Store");
}

static struct error *take_entry(struct extraction *extraction, struct archive_entry *entry)
{
	const char *path = archive_entry_pathname(entry) ?: "?";
	struct source source;
	bool cut;

	TRY(fileset_count_entry(extraction->unpacking->folder));
	if (!extraction->wrapper->archive)
		return spool_entry(extraction, &source, &cut);
	if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) ||
	    strlen(path) > PATH_MAX || is_litter(path))
		return NULL;
	if (archive_entry_is_encrypted(entry))
		return error_new("the archive is protected by a password; unpack it first");
	if (extraction->wrapper == &tar_wrapper && !archive_entry_sparse_count(entry)) {
		source = view_entry(extraction, archive_entry_size(entry));
		cut = source.size < (uint64_t)archive_entry_size(entry);
	} else {
		TRY(spool_entry(extraction, &source, &cut));
	}
	fileset_add(extraction->unpacking->folder, path, source, cut);
	return NULL;
}

static struct error *take_entries(struct extraction *extraction)
{
	struct archive *archive = extraction->archive;
	struct fileset *folder = extraction->unpacking->folder;
	struct archive_entry *entry;
	int status;

	archive_read_set_seek_callback(archive, on_seek);
	status = archive_read_open2(archive, extraction, NULL, on_read, on_skip, NULL);
	while (status == ARCHIVE_OK || status == ARCHIVE_WARN || status == ARCHIVE_RETRY) {
		status = archive_read_next_header(archive, &entry);
		if (status == ARCHIVE_OK || status == ARCHIVE_WARN)
			TRY(take_entry(extraction, entry));
		/* A corrupt header in a tar archive: the next try goes on to the next block. */
		if (status == ARCHIVE_RETRY) {
			folder->incomplete = true;
			report_failure(extraction);
		}
		if (!extraction->wrapper->archive && status != ARCHIVE_FATAL)
			return NULL;
	}
	/*
	 * A whole archive has an end mark. libarchive also reports a clean end when the file just
	 * stops, so that has to be checked here.
	 */
	folder->incomplete |= status != ARCHIVE_EOF || extraction->exhausted;
	if (folder->incomplete)
		report_failure(extraction);
	return NULL;
}

static struct error *extract(struct unpacking *unpacking, const struct wrapper *wrapper,
			     int (*support)(struct archive *))
{
	SCOPED(free) struct extraction *extraction = NEW(struct extraction);
	/* The library converts names to the locale's encoding, and drops those that do not fit. */
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	locale_t before = uselocale(utf8);
	struct error *error;

	extraction->unpacking = unpacking;
	extraction->wrapper = wrapper;
	extraction->archive = archive_read_new();
	if (!extraction->archive || support(extraction->archive) != ARCHIVE_OK)
		error = error_new("this system's libarchive cannot read %s", wrapper->name);
	else
		error = take_entries(extraction);
	archive_read_free(extraction->archive);
	uselocale(before);
	if (utf8)
		freelocale(utf8);
	if (!extraction->failure)
		return error;
	error_destroy(error);
	return extraction->failure;
}

static int support_xz(struct archive *archive)
{
	return archive_read_support_filter_xz(archive) ?:
		       archive_read_support_format_raw(archive) ?:
		       archive_read_support_format_empty(archive);
}

#define EXTRACT(unpacking, wrapper, support) extract(unpacking, wrapper, support)

#else

static struct error *refuse(struct unpacking *unpacking UNUSED, const struct wrapper *wrapper)
{
	return error_new("it is packed with %s, and this build of ftally has no libarchive to read "
			 "that; unpack it first",
			 wrapper->name);
}

#define EXTRACT(unpacking, wrapper, support) refuse(unpacking, wrapper)

#endif

static struct error *xz_unpack(struct unpacking *unpacking)
{
	return EXTRACT(unpacking, &xz_wrapper, support_xz);
}

static struct error *zip_unpack(struct unpacking *unpacking)
{
	return EXTRACT(unpacking, &zip_wrapper, archive_read_support_format_zip);
}

static struct error *tar_unpack(struct unpacking *unpacking)
{
	return EXTRACT(unpacking, &tar_wrapper, archive_read_support_format_tar);
}

const struct wrapper xz_wrapper = { "xz", false, xz_recognize, xz_unpack };
const struct wrapper zip_wrapper = { "zip", true, zip_recognize, zip_unpack };
const struct wrapper tar_wrapper = { "tar", true, tar_recognize, tar_unpack };
