#include "formats/input/text/stack_lines.h"

/* This holds FRAMES_MAX lines of any likely length. */
#define BEYOND_SIZE (128 << 10)

/* How far the lines of one stack have been read. */
struct walk {
	struct stack_builder *builder;
	enum frame_style style;
	size_t depth;
	uint64_t last_address;
	bool has_ended, is_cut;
};

/* WORD is "name", "name+0x4c/0x90", or an address. */
static void add_word(struct stack_builder *builder, struct scan word)
{
	struct scan number = word;
	uint64_t address;

	/* A name can be spelled with hex digits alone, but none is as long as an address. */
	if (scan_left(&word) >= 8 && scan_hex(&number, &address) && !scan_left(&number)) {
		stack_add_address(builder, address);
		return;
	}
	word.end = memchr(word.at, '+', scan_left(&word)) ?: word.end;
	stack_add_name(builder, word.at, scan_left(&word));
}

/* After the name, the kernel may print "[module]" and "<address>", and trace-cmd "(address)". */
static bool take_ftrace_frame(struct walk *walk, struct scan line)
{
	if (!scan_skip(&line, "=> "))
		return false;
	scan_blanks(&line);

	const char *bracket =
		scan_starts(&line, "[") ? memchr(line.at, ']', scan_left(&line)) : NULL;

	/* Such as "[FTRACE TRAMPOLINE]". */
	if (bracket)
		stack_add_name(walk->builder, line.at, bracket + 1 - line.at);
	else if (!scan_is(&line, "0") && !scan_is(&line, "0x0"))
		add_word(walk->builder, scan_word(&line));
	return true;
}

/* On a 32-bit system the address does not tell, since perf prints user frames from their file's
 * start. */
static bool is_kernel_frame(uint64_t address, struct scan rest)
{
	return address >> 63 || scan_holds(rest, "([kernel") || scan_holds(rest, "vmlinux") ||
	       scan_holds(rest, ".ko)") || scan_holds(rest, ".ko.") ||
	       (address >= 0x80000000 && address <= UINT32_MAX && scan_holds(rest, "([") &&
		!scan_holds(rest, "([unknown])") && !scan_holds(rest, "([v"));
}

static bool take_perf_frame(struct walk *walk, struct scan line)
{
	uint64_t address;

	if (!scan_hex(&line, &address) || !scan_at_word_end(&line))
		return false;
	/* The binary formats have no frames for inlined functions either. */
	if (scan_back(&line, "(inlined)"))
		return true;
	if (!is_kernel_frame(address, line))
		return false;

	/* Some architectures store the sample's address and then unwind from it. */
	bool is_repeat = walk->depth++ == 1 && address == walk->last_address;

	walk->last_address = address;
	scan_blanks(&line);
	if (is_repeat)
		return true;
	if (!scan_left(&line) || scan_starts(&line, "[unknown]") || scan_starts(&line, "("))
		stack_add_address(walk->builder, address);
	else
		add_word(walk->builder, scan_word(&line));
	return true;
}

static void take_lines(struct walk *walk, struct scan text)
{
	struct lines lines = { .text = text };

	for (struct scan line; !walk->has_ended && lines_next(&lines, &line);) {
		bool is_whole = line.end < text.end, is_indented = scan_blanks(&line);

		line = line_trimmed(line);
		if (walk->style == FRAMES_OF_FTRACE)
			walk->has_ended = !take_ftrace_frame(walk, line);
		else
			walk->has_ended = !is_indented || !take_perf_frame(walk, line);
		walk->is_cut = !walk->has_ended && !is_whole;
		walk->has_ended |= walk->builder->count == FRAMES_MAX;
	}
}

const char *stack_lines_read(struct stack_lines *reader, const struct lines *lines,
			     const struct source *source, enum frame_style style,
			     struct name_cache *names)
{
	struct walk walk = { &reader->builder, style };
	uint64_t block_end = lines_position(lines) + scan_left(&lines->text);

	take_lines(&walk, lines->text);
	if (!walk.has_ended && block_end < source->size) {
		size_t size = MIN(source->size - block_end, BEYOND_SIZE);

		reader->beyond = reader->beyond ?: xrealloc(NULL, BEYOND_SIZE, 1);

		/* The reader of the next block meets the same error, and reports it. */
		SCOPED(error)
		struct error *error = source_read(source, block_end, reader->beyond, size);

		walk.is_cut = error;
		if (!error)
			take_lines(&walk, (struct scan){ reader->beyond, reader->beyond + size });
	}

	const char *frames = stack_finish(&reader->builder, names);

	return walk.is_cut ? NULL : frames;
}

void stack_lines_deinit(struct stack_lines *reader)
{
	stack_builder_scope_end(&reader->builder);
	free(reader->beyond);
}
