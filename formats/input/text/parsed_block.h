/* What one block of lines comes to. */
#ifndef FORMATS_INPUT_TEXT_PARSED_BLOCK_H
#define FORMATS_INPUT_TEXT_PARSED_BLOCK_H

#include "formats/events/batch.h"
#include "formats/events/recording.h"
#include "formats/input/io/source.h"
#include "formats/input/text/sniffed.h"

/* More threads than this would only wait for the consumer, and each takes memory. */
#define TEXT_THREADS_MAX 8

/* A gap that the scan for gaps has found. */
struct text_gap {
	uint64_t after; /* where the line of its buffer's last record ends; 0 if there is none */
	int64_t end;
	struct type_set concerns;
	const char *instance_name;
	uint32_t instance; /* counted from 1 */
	uint16_t cpu;
};

/* A line whose time does not fit between its neighbours. See garbled.h. */
struct garbled_line {
	uint64_t end; /* in the text */
	enum garbling {
		TIME_RESTORED, /* It was `time`. */
		TIME_LOST, /* It lay from `time` to `latest`. */
		TIME_DOUBTED, /* It may be right, and is kept. */
		GARBLINGS
	} kind;
	int64_t time, latest;
};

/* In the order of the text. */
struct garbled_lines {
	struct garbled_line *at;
	size_t count, capacity;
};

struct pid_namespace;

/* One pass over a text. */
struct text_pass {
	struct source source;
	const struct request *request;
	const struct tracepoints *tracepoints;
	struct names *names;
	const struct sniffed *sniffed;
	const struct symbols *given_symbols; /* may be NULL */
	struct symfs *symfs; /* may be NULL */
	const struct pid_namespace *pid_namespace; /* NULL unless perf ran in a container */
	bool is_unsearched; /* No quick search came first, so each piece says if it `is_suspect`. */
	bool is_gap_scan; /* it gives sightings */
	bool is_field_survey; /* it gives the looks of the user's fields in place of their values */
	uint8_t hex_fields[TYPES_MAX]; /* by type: a bit for each user's field that is bare hex */
	VECTOR(struct text_gap) gaps; /* by `after`; each is added to the events of its line */
};

/* Says in the gap EVENT what it concerns, or for a survey of copies whose it is. */
static inline void text_gap_attribute(const struct text_pass *pass, const struct text_gap *gap,
				      struct event *event)
{
	event->gap.concerns = gap->concerns;
	if (pass->request->survey == SURVEY_OF_COPIES)
		event->surveyed.instance = (uintptr_t)gap->instance_name;
}

/* What the scan for gaps needs to know of a line. */
struct sighting {
	enum {
		SIGHTED_RECORD,
		SIGHTED_LOSS,
		SIGHTED_HOLE, /* any buffer may have lost events here */
		SIGHTED_DUMP, /* the same, where another dump starts */
	} what;
	uint16_t cpu;
	const char *instance;
	union {
		struct {
			int64_t time;
			uint64_t line_end;
			struct type_set types;
		};
		uint64_t lost_events;
	};
};

/* Some of the lines: how many, and the number of the first, counted from 1. */
struct line_tally {
	uint64_t count, first;
};

/* How far a line's time lies before that of a line above it. */
struct step_back {
	int64_t size;
	uint64_t line, line_above;
};

struct piece_cpu {
	uint16_t cpu;
	uint32_t records, broken;
	int64_t first, last;
};

struct text_piece {
	uint64_t index;
	uint64_t start, end; /* of its lines, in the text */
	struct error *error;
	struct batch batch; /* in time order */
	VECTOR(struct sighting) sightings; /* in line order */
	VECTOR(struct piece_cpu) cpus; /* empty if it has no record */
	int64_t earliest, latest; /* the times of its lines */
	uint64_t earliest_line, latest_line;
	struct step_back step_back; /* the largest, from the times as they are written */
	uint64_t lines;
	uint64_t steps_back; /* lines that are earlier than the one just above */
	uint64_t nameless; /* lines with a record's columns, such as "UNKNOWN TYPE 5", but no event
			    */
	struct line_tally unread, held, holes, headers, unprinted, garbled[GARBLINGS];
	char *first_unread; /* quoted */
	bool has_odd_line; /* one that is anything but a record with the usual columns */
	bool is_suspect; /* of anything that the quick search looks for */
};

#endif
