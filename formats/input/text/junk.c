#include "formats/input/text/junk.h"

#include "formats/input/text/sniff.h"
#include "formats/input/text/unwrap.h"

/* A log may well follow a trace, so the end is only looked at in input of this size. */
#define TAIL_CHECK_MIN_SIZE (128 << 20)
/* A page may hold much else before the trace that is embedded in it. */
#define ENVELOPE_MAX_SIZE (1 << 30)

static void unwrapped_scope_end(struct unwrapped *plain)
{
	unwrap_close(plain);
}

static struct error *find_record(struct source text)
{
	SCOPED(recording) struct recording *scratch = recording_create();

	return text_sniff(&text, scratch, &(struct sniffed){ 0 });
}

static struct error *check_tail(struct source text)
{
	text.start += text.size - JUNK_SAMPLE_SIZE;
	text.size = JUNK_SAMPLE_SIZE;

	SCOPED(error) struct error *error = find_record(text);

	if (!error)
		return NULL;
	return error_new("it starts as a trace, but goes on with more than 16 MiB of something "
			 "else; if that has an end, save it to a file first");
}

struct error *text_refuse_junk(const struct source *start)
{
	SCOPED(recording) struct recording *scratch = recording_create();
	SCOPED(unwrapped) struct unwrapped plain = { 0 };

	if (start->size < JUNK_SAMPLE_SIZE)
		return NULL;

	SCOPED(error) struct error *error = unwrap_open(&plain, start, scratch);

	if (start->size < ENVELOPE_MAX_SIZE && (error || plain.source.size < JUNK_SAMPLE_SIZE))
		return NULL;
	TRY(TAKE(error));
	TRY(find_record(plain.source));
	if (plain.source.size < TAIL_CHECK_MIN_SIZE)
		return NULL;
	return check_tail(plain.source);
}
