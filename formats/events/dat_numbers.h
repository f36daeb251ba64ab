/* The numbers of the trace.dat format and of its pages, for reading it and for writing it. */
#ifndef FORMATS_EVENTS_DAT_NUMBERS_H
#define FORMATS_EVENTS_DAT_NUMBERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * A section has the ID of the option that points to it. So a section of options has the ID
 * OPTION_DONE.
 */
enum dat_option {
	OPTION_DONE = 0,
	OPTION_DATE = 1,
	OPTION_CPUSTAT = 2,
	OPTION_BUFFER = 3,
	OPTION_TRACECLOCK = 4,
	OPTION_UNAME = 5,
	OPTION_OFFSET = 7,
	OPTION_CPUCOUNT = 8,
	OPTION_VERSION = 9,
	OPTION_TIME_SHIFT = 12,
	OPTION_TSC2NSEC = 14,
	OPTION_STRINGS = 15,
	OPTION_FIRST_PART = 16, /* one for each enum tracing_part */
	OPTION_BUFFER_TEXT = 22,
	OPTION_LAST_BOOT_INFO = 24,
};

/*
 * ftally-record attaches texts to OPTION_VERSION. After the version's own NUL come a name and a
 * text for each, both ended by a NUL. Other readers stop at the first NUL, whereas an option with a
 * number of our own would draw a warning from trace-cmd and count as damage in ftally 0.1.0.
 */
#define OUR_VERSION_PREFIX "ftally-record "
#define ATTACHED_TGIDS "saved_tgids"
#define ATTACHED_ENERGY_MODEL "energy_model"
#define ATTACHED_CGROUPS_AT_START "cgroups_at_start" /* See cgroup_list_load(). */
#define ATTACHED_CGROUPS_AT_END "cgroups_at_end"
#define ATTACHED_SKIPPED_MARKERS "skipped_markers" /* Its text says nothing more. */

#define ATTACHED_DATES "dates" /* See dates_load(). */
/* `ftally export` attaches these too. Unless its formats tell what was enabled, it has this prefix.
 */
#define EXPORT_VERSION_PREFIX "ftally export "
#define ATTACHED_WINDOW "window" /* See cutting_load(). */
#define ATTACHED_EVENTS "events" /* a line with the name of each that the whole recording had */

#define SECTION_HEADER_SIZE 16
#define TRACING_MAGIC "\x17\x08\x44tracing"

/* The parts that describe the records, in the order of their options. */
enum tracing_part {
	PART_HEADERS, /* comes first: it creates the schema */
	PART_FTRACE_FORMATS,
	PART_EVENT_FORMATS,
	PART_SYMBOLS,
	PART_PRINTK,
	PART_COMMS,
	TRACING_PARTS
};

/* Compressed data is a count of chunks, and then for each its stored size, plain size and bytes. */
#define CHUNK_COUNT_SIZE 4
#define CHUNK_HEADER_SIZE 8

/* From events/header_page. */
struct page_layout {
	bool big_endian;
	unsigned int long_size; /* of `commit`, and so of the kernel's long */
	unsigned int data_offset;
	size_t page_size;
};

/* The parts of the `commit` field in a page's header. */
#define COMMIT_LENGTH ((1U << 27) - 1)
#define COMMIT_LOST (1U << 31)
#define COMMIT_LOST_COUNTED (1U << 30)

/* This many bits of a record's first word hold the time since the record before. */
#define DELTA_BITS 27

/* A record's type_len; those from 1 to 28 are its length in words. */
enum {
	RECORD_LONG = 0,
	RECORD_PADDING = 29,
	RECORD_TIME_EXTEND,
	RECORD_TIME_STAMP,
};

struct loss {
	bool happened;
	uint64_t events; /* 0 if nothing says how many */
};

/* One record of a ring buffer, from its common_type on. */
struct raw_record {
	const uint8_t *data;
	size_t size;
	uint64_t stamp; /* as the page has it */
	int64_t time; /* as its events have it */
	struct loss loss; /* just before it */
};

#endif
