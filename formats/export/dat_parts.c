#include "formats/export/dat_parts.h"

#include <inttypes.h>

#include "formats/input/binary/decoder.h"
#include "util/bytes.h"

static void used_symbols_init(struct used_symbols *symbols, const struct symbols *all)
{
	*symbols = (struct used_symbols){ all, xcalloc(all->count + 1, sizeof(atomic_bool)) };
}

void dat_parts_init(struct dat_parts *parts, const struct ring *ring)
{
	const struct symbols *own = schema_symbols(ring->schema);

	*parts = (struct dat_parts){ ring, xcalloc(UINT16_MAX + 1, sizeof(atomic_bool)) };
	used_symbols_init(&parts->kallsyms, own->count ? own : ring->recording->given_symbols ?: own);
	used_symbols_init(&parts->printk, schema_printk_formats(ring->schema));
}

void dat_parts_scope_end(struct dat_parts *parts)
{
	free(parts->has_id);
	free(parts->kallsyms.is_used);
	free(parts->printk.is_used);
	for (enum tracing_part part = 0; part < TRACING_PARTS; part++)
		free(parts->texts[part].at);
	free(parts->version.at);
	free(parts->options.at);
	free(parts->uname);
}

/* Reading first keeps the threads from taking the cache line from each other. */
static void mark(atomic_bool *flag)
{
	if (!atomic_load_explicit(flag, memory_order_relaxed))
		atomic_store_explicit(flag, true, memory_order_relaxed);
}

/* Any field, stack frame or argument of a trace_printk() may be an address. */
static void note_addresses(struct used_symbols *symbols, const struct raw_record *record,
			   size_t size, bool big_endian)
{
	const struct symbols *all = symbols->all;

	if (!all->count)
		return;

	uint64_t lowest = all->at->address, range = all->at[all->count - 1].address - lowest;

	for (size_t at = COMMON_SIZE; at + size <= record->size; at += 4) {
		uint64_t word = load_unsigned(record->data + at, size, big_endian);
		const struct symbol *symbol =
			word - lowest <= range ? symbols_find(all, word) : NULL;

		if (symbol)
			mark(&symbols->is_used[symbol - all->at]);
	}
}

void dat_parts_note(struct dat_parts *parts, const struct raw_record *record)
{
	const struct page_layout *layout = &parts->ring->layout;

	if (record->size >= COMMON_SIZE)
		mark(&parts->has_id[load_u16(record->data, layout->big_endian)]);
	note_addresses(&parts->kallsyms, record, layout->long_size, layout->big_endian);
	note_addresses(&parts->printk, record, layout->long_size, layout->big_endian);
}

/* The container's own reader may have had to infer them, so they are made anew. */
static void add_headers(struct text *part, const struct page_layout *layout)
{
	SCOPED(free)
	char *page = xasprintf("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
			       "\tfield: local_t commit;\toffset:8;\tsize:%u;\tsigned:1;\n"
			       "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
			       "\tfield: char data;\toffset:%u;\tsize:%zu;\tsigned:0;\n",
			       layout->long_size, layout->data_offset,
			       layout->page_size - layout->data_offset);

	text_add_string(part, "header_page");
	dat_add_sized(part, page, 8, layout->big_endian);
	text_add_string(part, "header_event");
	dat_add_sized(
		part,
		"# compressed entry header\n\ttype_len    :    5 bits\n\ttime_delta  :   27 bits\n"
		"\tarray       :   32 bits\n\n\tpadding     : type == 29\n"
		"\ttime_extend : type == 30\n\ttime_stamp : type == 31\n"
		"\tdata max type_len  == 28\n",
		8, layout->big_endian);
}

static bool was_enabled(const struct recording *recording, const char *system, const char *name)
{
	VECTOR_EACH(event, &recording->enabled_events) {
		if (text_equal(event->name, name) && text_equal(event->system ?: "", system))
			return true;
	}
	return false;
}

/* True if the formats are those of just the events that the recording says were enabled. */
static bool add_formats(struct dat_parts *parts)
{
	const struct ring *ring = parts->ring;
	bool big_endian = ring->layout.big_endian,
	     tells_enabled = ring->recording->enabled_events.count;
	SCOPED(free) struct text own = { 0 }, others = { 0 };
	struct text *lists[] = { &own, &others };
	uint32_t counts[2] = { 0 };

	for (size_t id = 0; id < schema_id_count(ring->schema); id++) {
		const char *name = schema_event_name(ring->schema, id);
		const char *system = schema_event_system(ring->schema, id) ?: "unknown";
		bool is_other = !text_equal(system, "ftrace");

		if (!name ||
		    (is_other && !parts->has_id[id] && !was_enabled(ring->recording, system, name)))
			continue;
		/* The file may name a system any number of times, so each event stands by itself.
		 */
		if (is_other) {
			tells_enabled &= was_enabled(ring->recording, system, name);
			text_add_string(&others, system);
			text_add_number(&others, 1, 4, big_endian);
		}
		dat_add_sized(lists[is_other], schema_format_text(ring->schema, id), 8, big_endian);
		counts[is_other]++;
	}
	for (size_t i = 0; i < 2; i++) {
		text_add_number(&parts->texts[PART_FTRACE_FORMATS + i], counts[i], 4, big_endian);
		text_add(&parts->texts[PART_FTRACE_FORMATS + i], lists[i]->at ?: "",
			 lists[i]->count);
	}
	return tells_enabled;
}

static char *kallsyms_text(const struct used_symbols *symbols)
{
	const struct symbols *all = symbols->all;
	struct text text = { 0 };

	text_add(&text, "", 0);
	for (size_t i = 0; i < all->count; i++) {
		const struct symbol *symbol = &all->at[i];

		if (symbols->is_used[i])
			text_printf(&text, "%" PRIx64 " %c %s%s\n", symbol->address,
				    symbol->is_data ? 'd' : 't', symbol->text,
				    symbol->is_in_module ? "\t[module]" : "");
		/* A symbol reaches up to the next one, so a placeholder marks where it ends. */
		else if (i && symbols->is_used[i - 1])
			text_printf(&text, "%" PRIx64 " t _omitted\n", symbol->address);
	}
	return text.at;
}

static char *printk_text(const struct used_symbols *formats)
{
	struct text text = { 0 };

	text_add(&text, "", 0);
	for (size_t i = 0; i < formats->all->count; i++) {
		if (!formats->is_used[i])
			continue;
		text_printf(&text, "0x%" PRIx64 " : \"", formats->all->at[i].address);
		for (const char *at = formats->all->at[i].text; *at; at++)
			text_add(&text,
				 *at == '\n'   ? "\\n"
				 : *at == '\t' ? "\\t"
				 : *at == '"'  ? "\\\""
					       : at,
				 strchr("\n\t\"", *at) ? 2 : 1);
		text_printf(&text, "\"\n");
	}
	return text.at;
}

static int by_number(const void *a, const void *b)
{
	return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Lines of "PID NAME", or else of "PID TGID". */
static char *tasks_text(const struct recording *recording, bool has_names)
{
	const struct map *map = has_names ? &recording->saved_comms : &recording->tgids;
	SCOPED(free) VECTOR(uint64_t) pids = { 0 };
	struct text text = { 0 };

	text_add(&text, "", 0);
	MAP_EACH(char, value, map)
		*VECTOR_PUSH(&pids) = *map_key(map, value);
	VECTOR_SORT(&pids, by_number);
	VECTOR_EACH(pid, &pids) {
		const char *const *name = has_names ? map_find(map, MAP_KEY(*pid)) : NULL;
		int32_t tgid = has_names ? PID_UNKNOWN : recording_tgid(recording, (int32_t)*pid);

		if (name && *name)
			text_printf(&text, "%d %s\n", (int)*pid, *name);
		else if (tgid != PID_UNKNOWN)
			text_printf(&text, "%d %d\n", (int)*pid, (int)tgid);
	}
	return text.at;
}

/* Takes over TEXT, which may be NULL or empty. */
static void attach(struct dat_parts *parts, const char *name, char *text)
{
	dat_attach(&parts->version, name, text && *text ? text : NULL);
	free(text);
}

static char *cgroups_text(const struct cgroup_list *list)
{
	struct text text = { 0 };

	VECTOR_EACH(thread, list) {
		if (thread == list->at || thread[-1].path != thread->path)
			text_printf(&text, "%s\n", thread->path);
		text_printf(&text, "%d\n", (int)thread->pid);
	}
	return text.at;
}

static void add_sized(struct dat_parts *parts, enum tracing_part part, char *text)
{
	dat_add_sized(&parts->texts[part], text, part == PART_COMMS ? 8 : 4,
		      parts->ring->layout.big_endian);
	free(text);
}

static void add_clock_options(struct dat_parts *parts)
{
	const struct time_correction *correction = &parts->ring->correction;
	bool big_endian = parts->ring->layout.big_endian;
	SCOPED(free) char *offset = xasprintf("%" PRId64, correction->offset);
	SCOPED(free) struct text conversion = { 0 };

	if (correction->offset)
		dat_add_option(&parts->options, OPTION_OFFSET, offset, strlen(offset) + 1,
			       big_endian);
	text_add_number(&conversion, correction->multiplier, 4, big_endian);
	text_add_number(&conversion, correction->shift, 4, big_endian);
	text_add_number(&conversion, 0, 8, big_endian);
	if (correction->multiplier)
		dat_add_option(&parts->options, OPTION_TSC2NSEC, conversion.at, conversion.count,
			       big_endian);
}

void dat_parts_finish(struct dat_parts *parts, const struct cutting *cutting,
		      struct dat_contents *contents)
{
	const struct recording *recording = parts->ring->recording;

	add_headers(&parts->texts[PART_HEADERS], &parts->ring->layout);
	text_add_string(&parts->version, add_formats(parts) ? OUR_VERSION_PREFIX FTALLY_VERSION
							    : EXPORT_VERSION_PREFIX FTALLY_VERSION);
	add_sized(parts, PART_SYMBOLS, kallsyms_text(&parts->kallsyms));
	add_sized(parts, PART_PRINTK, printk_text(&parts->printk));
	add_sized(parts, PART_COMMS, tasks_text(recording, true));
	attach(parts, ATTACHED_TGIDS, tasks_text(recording, false));
	dat_attach(&parts->version, ATTACHED_ENERGY_MODEL, recording->energy_model);
	attach(parts, ATTACHED_CGROUPS_AT_START, cgroups_text(&recording->cgroups_at_start));
	attach(parts, ATTACHED_CGROUPS_AT_END, cgroups_text(&recording->cgroups_at_end));
	attach(parts, ATTACHED_DATES, dates_text(&recording->dates));
	attach(parts, ATTACHED_WINDOW, cutting->end ? cutting_text(cutting) : NULL);
	attach(parts, ATTACHED_EVENTS,
	       cutting->end ? recording_name_events(recording, &recording->found.present) : NULL);
	add_clock_options(parts);
	if (recording->kernel)
		parts->uname = xasprintf("Linux unknown %s %s", recording->kernel,
					 recording->architecture ?: "unknown");
	*contents =
		(struct dat_contents){ parts->ring->layout,
				       parts->texts,
				       recording->clock,
				       parts->uname,
				       &parts->version,
				       &parts->options,
				       MIN(MAX(recording->stated_cpus, recording->found.cpus.count),
					   CPUS_MAX) };
}
