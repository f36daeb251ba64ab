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

#define SECTION_HEADER_SIZE 16

#endif
