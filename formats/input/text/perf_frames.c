#include "formats/input/text/perf_frames.h"

#include "formats/input/binary/stack_addresses.h"
#include "formats/input/programs/symfs.h"

/* perf prints a sample's address as " %16x". */
#define ADDRESS_WIDTH 17

/* On a 32-bit system the address does not tell, since perf prints user frames from their file's
 * start. */
static bool is_kernel_frame(uint64_t address, struct scan file)
{
	return address >> 63 || scan_starts(&file, "[kernel") || scan_holds(file, "vmlinux") ||
	       scan_holds(file, ".ko.") || scan_back(&file, ".ko") ||
	       (address >= 0x80000000 && address <= UINT32_MAX && scan_starts(&file, "[") &&
		!scan_is(&file, "[unknown]") && !scan_starts(&file, "[v"));
}

/* Takes "(FILE)" off the end of LINE. A function's name and a path may both hold parentheses. */
static struct scan take_file(struct scan *line)
{
	struct scan rest = *line;

	if (!scan_back(&rest, ")"))
		return (struct scan){ line->end, line->end };
	for (const char *open; (open = memchr(rest.at, '(', scan_left(&rest)));
	     rest.at = open + 1) {
		if (open > line->at && open[-1] == ' ' && (open[1] == '/' || open[1] == '[')) {
			line->end = open - 1;
			return (struct scan){ open + 1, rest.end };
		}
	}
	return (struct scan){ line->end, line->end };
}

static struct scan without_offset(struct scan name)
{
	const char *plus = memrchr(name.at, '+', scan_left(&name));
	struct scan offset = { plus, name.end };
	uint64_t number;

	if (plus && scan_skip(&offset, "+0x") && scan_hex(&offset, &number))
		name.end = plus;
	return name;
}

static bool parse_frame(struct scan line, struct perf_frame *ret)
{
	if (!scan_hex(&line, &ret->address) || !scan_at_word_end(&line))
		return false;
	ret->is_inlined = scan_back(&line, "(inlined)");
	ret->file = take_file(&line);
	ret->is_kernel = is_kernel_frame(ret->address, ret->file);
	scan_blanks(&line);
	scan_back_blanks(&line);
	/* Only the functions of C++ and Rust have blanks in their names. */
	ret->name = without_offset(ret->is_kernel ? scan_word(&line) : line);
	if (scan_starts(&ret->name, "[unknown]") ||
	    (ret->is_kernel && scan_starts(&ret->name, "(")))
		ret->name.end = ret->name.at;
	return true;
}

/* Only in a call chain does perf print a user frame's offset in its file, in place of its address.
 */
static void add_frame(struct perf_frames *frames, const struct perf_frame *frame, bool is_in_chain)
{
	struct stack_builder *builder = frame->is_kernel ? &frames->kernel : &frames->user;

	if (scan_left(&frame->name)) {
		stack_add_name(builder, frame->name.at, scan_left(&frame->name));
		return;
	}
	if (frame->is_kernel) {
		stack_add_kernel_address(builder, NULL, frames->given_symbols, frame->address);
		return;
	}

	const char *path = is_in_chain ? scan_intern(frames->names, frame->file) : NULL;

	if (path && program_path_is_file(path))
		stack_add_user_frame(builder, frames->symfs,
				     &(struct user_frame){ { path },
							   frame->address,
							   .is_return = builder->count });
	else
		stack_add_address(builder, frame->address);
}

/*
 * The binary formats have no frames for inlined functions, so those give way to the function around
 * them. But where its debug information has another name for that, perf calls it inlined too.
 */
static void settle_inlined(struct perf_frames *frames, const struct perf_frame *next)
{
	if (frames->inlined.count &&
	    (!next || (!next->is_kernel && next->address != frames->inlined_address)))
		stack_add_name(&frames->user, frames->inlined.at, frames->inlined.count);
	frames->inlined.count = 0;
}

bool perf_frames_add(struct perf_frames *frames, struct scan line)
{
	struct perf_frame frame;

	if (!parse_frame(line, &frame))
		return false;
	/* A walk along frame pointers can stray, and then gives any number. */
	frame.is_kernel &= !frames->is_in_user;
	if (frame.is_inlined && (frame.is_kernel || !frames->wants_symbols))
		return true;
	if (!frame.is_kernel && !frames->wants_symbols)
		return false;
	settle_inlined(frames, &frame);
	if (frame.is_inlined) {
		frames->inlined_address = frame.address;
		text_add(&frames->inlined, frame.name.at, scan_left(&frame.name));
		return true;
	}
	if (!frame.is_kernel && !frames->is_in_user) {
		frames->is_in_user = true;
		frames->depth = 0;
	}

	/* Some architectures store the sample's address and then unwind from it. */
	bool is_repeat = frames->depth++ == 1 && frame.address == frames->last_address;

	frames->last_address = frame.address;
	if (!is_repeat && frame.address)
		add_frame(frames, &frame, true);
	return (frames->wants_symbols ? frames->user : frames->kernel).count < FRAMES_MAX;
}

struct stack_trace perf_frames_finish(struct perf_frames *frames)
{
	settle_inlined(frames, NULL);
	frames->depth = 0;
	frames->is_in_user = false;
	return (struct stack_trace){ stack_finish(&frames->kernel, frames->names),
				     stack_finish(&frames->user, frames->names) };
}

static bool is_address_column(struct scan column)
{
	uint64_t address;

	return scan_blanks(&column) && !scan_starts(&column, "0x") && scan_hex(&column, &address) &&
	       !scan_left(&column);
}

void perf_frames_read_own(struct perf_frames *frames, struct scan body, struct stack_trace *stack)
{
	/* An event's fields or a data address may come first, so the search starts from the end. */
	for (size_t end = scan_left(&body); end >= ADDRESS_WIDTH; end--) {
		struct scan line = { body.at + end - ADDRESS_WIDTH, body.end };
		struct perf_frame frame;

		if ((body.at + end < body.end && body.at[end] != ' ') ||
		    !is_address_column((struct scan){ line.at, body.at + end }))
			continue;
		scan_blanks(&line);
		/* With no file after it, the number may be one of a tracepoint's fields. */
		if (!parse_frame(line, &frame) || !(scan_left(&frame.file) || stack->is_cpu_sample))
			return;
		add_frame(frames, &frame, false);
		stack->is_sampled_in_user = !frame.is_kernel;
		stack->sampled = stack_finish(frame.is_kernel ? &frames->kernel : &frames->user,
					      frames->names);
		return;
	}
}

void perf_frames_deinit(struct perf_frames *frames)
{
	stack_builder_scope_end(&frames->kernel);
	stack_builder_scope_end(&frames->user);
	free(frames->inlined.at);
}
