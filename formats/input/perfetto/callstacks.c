#include "formats/input/perfetto/callstacks.h"

#include <limits.h>

#include "formats/input/programs/symfs.h"

/* The fields of InternedData. Each kind has numbers of its own. */
enum interned_kind {
	FUNCTION_NAMES = 5,
	FRAMES = 6,
	CALLSTACKS = 7,
	BUILD_IDS = 16,
	PATH_NAMES = 17,
	MAPPINGS = 19,
};

/* A mapping is a frame with no function. */
struct stored_frame {
	const char *function; /* may be NULL, or mangled */
	struct program program; /* with no path where no file is mapped */
	uint64_t offset; /* in the file, or else its address */
	bool is_kernel;
	bool is_error; /* It only says why the unwinder could go no further. */
};

union interned {
	const char *text;
	struct stored_frame frame;
	struct stored_stack stack;
};

void callstacks_init(struct map *table)
{
	map_init(table, 2, sizeof(union interned));
}

static const union interned *find(const struct map *table, enum interned_kind kind, uint64_t number)
{
	return map_find(table, MAP_KEY(kind, number));
}

static const char *find_text(const struct map *table, enum interned_kind kind, uint64_t number)
{
	const union interned *found = find(table, kind, number);

	return found ? found->text : NULL;
}

/* Goes through a repeated number, packed or not. Set the first two, and zero the rest. */
struct numbers {
	struct wire message;
	uint32_t field;
	struct wire packed;
};

static bool next_number(struct numbers *numbers, uint64_t *ret)
{
	for (struct wire_field field; !wire_varint(&numbers->packed, ret);) {
		if (!wire_next(&numbers->message, &field))
			return false;
		*ret = field.value;
		if (field.tag == NUMBER_TAG(numbers->field))
			return true;
		if (field.tag == BYTES_TAG(numbers->field))
			numbers->packed = field.bytes;
	}
	return true;
}

static struct stored_frame read_mapping(const struct map *table, struct wire mapping,
					struct names *names)
{
	enum {
		BUILD_ID = 2,
		START_OFFSET = 3,
		LOAD_BIAS = 6,
		PATH = 7
	};
	SCOPED(free) struct text path = { 0 };
	struct numbers parts = { mapping, PATH };

	for (uint64_t number; path.count < PATH_MAX && next_number(&parts, &number);) {
		const char *part = find_text(table, PATH_NAMES, number) ?: "";

		text_printf(&path, "%s%.*s", *part == '[' && !path.count ? "" : "/", PATH_MAX,
			    part);
	}
	text_add(&path, "", 0);

	struct stored_frame frame = { .is_kernel = text_equal(path.at, "/kernel"),
				      .is_error = text_equal(path.at, "/ERROR") };

	if (!program_path_is_file(path.at) || text_after(path.at, "/<"))
		return frame;
	frame.program =
		(struct program){ names_intern(names, path.at, path.count),
				  find_text(table, BUILD_IDS, wire_number(mapping, BUILD_ID)) };
	frame.offset = wire_number(mapping, START_OFFSET) - wire_number(mapping, LOAD_BIAS);
	return frame;
}

/* False if it refers to a mapping that is not known. */
static bool read_frame(const struct map *table, struct wire frame, struct stored_frame *ret)
{
	enum {
		FUNCTION = 2,
		MAPPING = 3,
		RELATIVE_PC = 4
	};
	const union interned *mapping = find(table, MAPPINGS, wire_number(frame, MAPPING));

	*ret = mapping ? mapping->frame : (struct stored_frame){ NULL };
	ret->function = find_text(table, FUNCTION_NAMES, wire_number(frame, FUNCTION));
	ret->offset += wire_number(frame, RELATIVE_PC);
	return mapping || !wire_number(frame, MAPPING);
}

/* The outermost frame comes first. With any of them missing, the stack is not known. */
static struct error *store_stack(const struct map *table, struct wire callstack,
				 struct store *store, struct stored_stack *ret)
{
	SCOPED(free) VECTOR(struct stored_frame) frames = { 0 };
	struct numbers numbers = { callstack, 2 };
	const size_t kept = (size_t)2 * FRAMES_MAX;

	*ret = (struct stored_stack){ 0 };
	for (uint64_t number; next_number(&numbers, &number);) {
		const union interned *found = find(table, FRAMES, number);

		if (!found)
			return NULL;
		if (frames.count == 2 * kept) {
			memcpy(frames.at, frames.at + kept, kept * sizeof(*frames.at));
			frames.count = kept;
		}
		if (!found->frame.is_error)
			*VECTOR_PUSH(&frames) = found->frame;
	}
	ret->count = frames.count;
	return frames.count ? store_add(store, frames.at, frames.count * sizeof(*frames.at),
					&ret->offset)
			    : NULL;
}

struct error *callstacks_add(struct map *table, struct wire interned, struct names *names,
			     struct store *store)
{
	/* Each kind refers only to earlier ones. */
	static const uint32_t kinds[] = { FUNCTION_NAMES, PATH_NAMES, BUILD_IDS,
					  MAPPINGS,	  FRAMES,     CALLSTACKS };

	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		WIRE_EACH(field, interned) {
			if (field.tag != BYTES_TAG(kinds[i]))
				continue;

			struct wire text = wire_bytes(field.bytes, 2);
			union interned value = { NULL };

			if (kinds[i] == BUILD_IDS)
				value.text = build_id_intern(names, text.at, wire_size(text));
			else if (kinds[i] == MAPPINGS)
				value.frame = read_mapping(table, field.bytes, names);
			else if (kinds[i] == CALLSTACKS)
				TRY(store_stack(table, field.bytes, store, &value.stack));
			else if (kinds[i] != FRAMES)
				value.text =
					names_intern(names, (const char *)text.at, wire_size(text));
			else if (!read_frame(table, field.bytes, &value.frame))
				continue;
			*(union interned *)map_insert(
				table, MAP_KEY(kinds[i], wire_number(field.bytes, 1))) = value;
		}
	}
	return NULL;
}

struct stored_stack callstacks_find(const struct map *table, uint64_t number)
{
	const union interned *found = find(table, CALLSTACKS, number);

	return found ? found->stack : (struct stored_stack){ 0 };
}

static void add_frame(struct stack_builder *builder, const struct stored_frame *frame,
		      const struct recording *recording)
{
	const char *name =
		frame->function ? function_name_shown(recording->names, frame->function) : NULL;

	/* The kernel's addresses are hidden. */
	if (!name && frame->is_kernel)
		name = "[unknown]";
	if (name)
		stack_add_name(builder, name, strlen(name));
	else if (frame->program.path)
		stack_add_user_frame(builder, recording->symfs,
				     &(struct user_frame){ frame->program, frame->offset });
	else
		stack_add_address(builder, frame->offset);
}

struct error *stored_stack_load(struct stored_stack stack, const struct store *store,
				const struct recording *recording, bool wants_symbols,
				struct stack_trace *ret)
{
	SCOPED(free) struct stored_frame *frames = xcalloc(stack.count, sizeof(*frames));
	SCOPED(free) struct name_cache *names = NEW(struct name_cache);
	SCOPED(stack_builder) struct stack_builder kernel = { 0 };
	SCOPED(stack_builder) struct stack_builder user = { 0 };

	names->names = recording->names;
	TRY(store_read(store, stack.offset, frames, stack.count * sizeof(*frames)));
	for (size_t i = stack.count; i--;) {
		if (frames[i].is_kernel || wants_symbols)
			add_frame(frames[i].is_kernel ? &kernel : &user, &frames[i], recording);
	}
	*ret = (struct stack_trace){ stack_finish(&kernel, names), stack_finish(&user, names) };
	return NULL;
}
