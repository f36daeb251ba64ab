#include "formats/input/perf/code.h"

#include "formats/input/binary/stack_addresses.h"
#include "formats/input/binary/symbols.h"
#include "formats/input/perf/build_ids.h"
#include "formats/input/perf/call_chain.h"
#include "formats/input/perf/record.h"
#include "formats/input/programs/symfs.h"

void perf_code_init(struct perf_code *code, const struct perf_file *file)
{
	*code = (struct perf_code){ .file = file, .names.names = file->recording->names };
	address_spaces_init(&code->spaces);
}

void perf_code_deinit(struct perf_code *code)
{
	address_spaces_deinit(&code->spaces);
	stack_builder_scope_end(&code->builder);
}

static void add_user_frame(struct perf_code *code, int32_t tgid, uint64_t address, bool is_return)
{
	const struct mapping *mapping = address_spaces_find(&code->spaces, tgid, address);

	if (mapping && mapping->program.path)
		stack_add_user_frame(
			&code->builder, code->file->recording->symfs,
			&(struct user_frame){ mapping->program,
					      address - mapping->start + mapping->offset,
					      .is_return = is_return });
	else
		stack_add_address(&code->builder, address);
}

/* A function such as memcpy has several names, and `symbol` is to agree with perf report. */
static void add_sampled_kernel_frame(struct perf_code *code, uint64_t address)
{
	const struct symbols *given = code->file->recording->given_symbols;
	const struct symbol *symbol = given ? symbols_find_last(given, address) : NULL;

	if (symbol)
		stack_add_name(&code->builder, symbol->text, strlen(symbol->text));
	else
		stack_add_kernel_address(&code->builder, code->file->schema, NULL, address);
}

static void take_sample(struct perf_code *code, const struct perf_record *record)
{
	const struct perf_file *file = code->file;
	unsigned int mode = record->misc & MISC_MODE_MASK;
	struct stack_trace *stack = &code->latest;
	struct perf_sample sample;

	*stack = (struct stack_trace){ .is_sampled_in_user = mode == MISC_MODE_USER };
	if (!perf_parse_sample(file, record, &sample))
		return;
	stack->is_cpu_sample = file->attrs.at[sample.attr].is_cpu_sample;

	struct call_chain chain = { sample.call_chain, PERF_CONTEXT_USER };

	for (uint64_t address; call_chain_next(&chain, &address);)
		add_user_frame(code, sample.tgid, address, chain.depth > 1);
	stack->user_frames = stack_finish(&code->builder, &code->names);
	if (!sample.address)
		return;
	if (mode == MISC_MODE_USER)
		add_user_frame(code, sample.tgid, sample.address, false);
	else if (mode == MISC_MODE_KERNEL)
		add_sampled_kernel_frame(code, sample.address);
	else /* A guest's or a hypervisor's address means nothing in the host's symbols. */
		stack_add_address(&code->builder, sample.address);
	stack->sampled = stack_finish(&code->builder, &code->names);
}

static void take_mapping(struct perf_code *code, const struct perf_record *record)
{
	struct perf_mapping given;

	if (!perf_parse_mapping(record, &given) || given.tgid <= 0)
		return;

	struct mapping mapping = { given.start, given.start + given.length, given.offset };

	if (program_path_is_file(given.path) && !(record->misc & MISC_MMAP_DATA)) {
		const char *path = name_cache_intern(&code->names, given.path, strlen(given.path));
		const char *own_id =
			build_id_intern(code->names.names, given.build_id, given.build_id_size);

		mapping.program =
			(struct program){ path, own_id ?: perf_build_id(code->file, path) };
	}
	address_spaces_map(&code->spaces, given.tgid, &mapping);
}

static void take_task(struct perf_code *code, const struct perf_record *record, int64_t time)
{
	struct cursor body = record->body;
	int32_t tgid = (int32_t)cursor_number(&body, 4);
	int32_t parent = record->type == RECORD_COMM ? 0 : (int32_t)cursor_number(&body, 4);
	int32_t tid = (int32_t)cursor_number(&body, 4);

	if (body.overrun)
		return;
	/* Records with no time come before all samples, and only list what was there. */
	if (time && record->type == RECORD_EXIT) {
		address_spaces_exit(&code->spaces, tid);
		return;
	}
	address_spaces_add_thread(&code->spaces, tgid, tid);
	if (time && record->type == RECORD_COMM && record->misc & MISC_EXEC)
		address_spaces_exec(&code->spaces, tgid);
	if (time && record->type == RECORD_FORK && tgid != parent && !(record->misc & MISC_EXEC))
		address_spaces_fork(&code->spaces, parent, tgid);
}

struct error *perf_code_take(struct perf_code *code, const uint8_t *bytes, size_t size,
			     int64_t time)
{
	struct perf_record record;

	if (perf_frame(bytes, size, code->file->big_endian, &record) != FRAME_WHOLE)
		return NULL;
	if (record.type == RECORD_SAMPLE)
		take_sample(code, &record);
	else if (record.type == RECORD_MMAP || record.type == RECORD_MMAP2)
		take_mapping(code, &record);
	else
		take_task(code, &record, time);
	if (code->spaces.mapping_count > MAPPINGS_MAX)
		return error_new(
			"its processes have more than %d mappings at once, which is the limit",
			MAPPINGS_MAX);
	return NULL;
}
