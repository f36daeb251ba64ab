/*
 * The numbers that a perf.data is made of, from the kernel's perf_event.h and perf's
 * perf.data-file-format.txt. They are here because a file may be newer than the build's headers.
 */
#ifndef FORMATS_INPUT_PERF_ABI_H
#define FORMATS_INPUT_PERF_ABI_H

/* "PERFILE2", as a number in the file's byte order. */
#define PERF_MAGIC 0x32454c4946524550
#define PIPE_HEADER_SIZE 16
#define FILE_HEADER_SIZE 104
#define RECORD_HEADER_SIZE 8
#define RECORD_MAX_SIZE 65535
#define ATTR_MIN_SIZE 64
/* The kernel's PID_MAX_LIMIT. */
#define TID_MAX (4 << 20)

enum record_type {
	RECORD_MMAP = 1,
	RECORD_LOST = 2,
	RECORD_COMM = 3,
	RECORD_EXIT = 4,
	RECORD_THROTTLE = 5,
	RECORD_FORK = 7,
	RECORD_SAMPLE = 9,
	RECORD_MMAP2 = 10,
	RECORD_LOST_SAMPLES = 13,
	RECORD_CGROUP = 19,
	/* The types below this come from the kernel, and the rest from perf itself. */
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE = 71,
	RECORD_THREAD_MAP = 73,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_FINISHED_INIT = 82,
	RECORD_COMPRESSED2 = 83,
	/* Room for types to come. Anything higher is damage, except for the types below. */
	RECORD_TYPES = 128,
	/* Android's simpleperf has a range of its own. */
	SIMPLEPERF_FIRST_TYPE = 32769,
	SIMPLEPERF_SPLIT = 32772,
	SIMPLEPERF_SPLIT_END = 32773,
	SIMPLEPERF_EVENT_ID = 32774,
	SIMPLEPERF_TRACING_DATA = 32777,
	SIMPLEPERF_TYPES_END = 32800,
	/* OpenHarmony's hiperf has one. */
	HIPERF_CALLSTACK = 0x7fffffff,
};

/* On RECORD_LOST_SAMPLES: a BPF filter dropped them on purpose. */
#define MISC_FILTERED (1 << 15)
/* Whose code a sample's address, a mapping or a build id is. */
#define MISC_MODE_MASK 7
#define MISC_MODE_KERNEL 1
#define MISC_MODE_USER 2
/* On RECORD_COMM: an exec gave the name. On RECORD_FORK: perf made it up, for an older task. */
#define MISC_EXEC (1 << 13)
/* On RECORD_MMAP: it is not executable. */
#define MISC_MMAP_DATA (1 << 13)
/* On RECORD_MMAP2: it has a build id in place of a device and an inode. */
#define MISC_MMAP_BUILD_ID (1 << 14)
#define EVENT_UPDATE_NAME 2

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_SIMPLEPERF_SETTINGS = 129,
	FEATURE_BITS = 256,
};

enum attr_type {
	TYPE_HARDWARE,
	TYPE_SOFTWARE,
	TYPE_TRACEPOINT,
};

/* The software event through which BPF programs, such as that of --off-cpu, write samples. */
#define CONFIG_BPF_OUTPUT 10
/* --off-cpu ends the file with each thread's total, and gives those samples times from here up. */
#define OFF_CPU_TOTALS_TIME (~0ULL << 32)

/* Places in the bit field of an attribute. */
enum attr_flag {
	FLAG_INHERIT = 1,
	FLAG_EXCLUDE_KERNEL = 5,
	FLAG_FREQ = 10,
	FLAG_ENABLE_ON_EXEC = 12,
	FLAG_SAMPLE_ID_ALL = 18,
	FLAG_USE_CLOCKID = 25,
	FLAG_WRITE_BACKWARD = 27,
};

#define ATTR_CLOCKID_OFFSET 92

enum sample_field {
	SAMPLE_IP = 1 << 0,
	SAMPLE_TID = 1 << 1,
	SAMPLE_TIME = 1 << 2,
	SAMPLE_ADDR = 1 << 3,
	SAMPLE_READ = 1 << 4,
	SAMPLE_CALLCHAIN = 1 << 5,
	SAMPLE_ID = 1 << 6,
	SAMPLE_CPU = 1 << 7,
	SAMPLE_PERIOD = 1 << 8,
	SAMPLE_STREAM_ID = 1 << 9,
	SAMPLE_RAW = 1 << 10,
	SAMPLE_IDENTIFIER = 1 << 16,
	/* Every other field follows these in a sample. */
	SAMPLE_UP_TO_RAW = (2 * SAMPLE_RAW - 1) | SAMPLE_IDENTIFIER,
	/* These end a sample, in this order. */
	SAMPLE_CGROUP = 1 << 21,
	SAMPLE_DATA_PAGE_SIZE = 1 << 22,
	SAMPLE_CODE_PAGE_SIZE = 1 << 23,
	SAMPLE_AUX = 1 << 20,
	SAMPLE_FIRST_UNKNOWN = 1 << 25,
};

enum read_field {
	READ_TIME_ENABLED = 1 << 0,
	READ_TIME_RUNNING = 1 << 1,
	READ_ID = 1 << 2,
	READ_GROUP = 1 << 3,
	READ_LOST = 1 << 4,
};

#endif
