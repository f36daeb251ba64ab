/* The numbers of the trace.dat format, for reading it and for writing it. */
#ifndef FORMATS_INPUT_DAT_NUMBERS_H
#define FORMATS_INPUT_DAT_NUMBERS_H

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
	/* ftally-record's own, far from trace-cmd's numbers. Other readers skip them. Both are
	 * text. */
	OPTION_TGIDS = 0x4601, /* as in saved_tgids */
	OPTION_ENERGY_MODEL = 0x4602, /* as `grep -r .` prints it */
};

#define SECTION_HEADER_SIZE 16

#endif
