#include "formats/input/text/stack_lines.h"

/* This holds FRAMES_MAX lines of any likely length. */
#define BEYOND_SIZE (128 << 10)

/* How far the lines of one stack have been read. */
struct walk {
	struct stack_builder *builder;
	struct perf_frames *perf; /* NULL for ftrace's frames */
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

static void take_lines(struct walk *walk, struct scan text)
{
	struct lines lines = { .text = text };

	for (struct scan line; !walk->has_ended && lines_next(&lines, &line);) {
		bool is_whole = line.end < text.end, is_indented = scan_blanks(&line);

		line = line_trimmed(line);
		if (!walk->perf)
			walk->has_ended = !take_ftrace_frame(walk, line);
		else
			walk->has_ended = !is_indented || !perf_frames_add(walk->perf, line);
		walk->is_cut = !walk->has_ended && !is_whole;
		walk->has_ended |= walk->builder->count == FRAMES_MAX;
	}
}

struct stack_trace stack_lines_read(struct stack_lines *reader, const struct lines *lines,
				    const struct source *source, enum frame_style style)
{
	struct walk walk = { &reader->builder, style == FRAMES_OF_PERF ? &reader->perf : NULL };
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

	struct stack_trace stack = { NULL };

	if (style == FRAMES_OF_PERF)
		stack = perf_frames_finish(&reader->perf);
	else
		stack.frames = stack_finish(&reader->builder, reader->names);
	return walk.is_cut ? (struct stack_trace){ NULL } : stack;
}

void stack_lines_deinit(struct stack_lines *reader)
{
	stack_builder_scope_end(&reader->builder);
	perf_frames_deinit(&reader->perf);
	free(reader->beyond);
}
