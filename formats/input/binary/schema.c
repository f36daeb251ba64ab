#include "formats/input/binary/schema.h"

#include <event-parse.h>
#include <pthread.h>

#include "util/number.h"
#include "util/text.h"

#define ID_MAX UINT16_MAX
#define PRINT_FMT "\nprint fmt:"

struct format {
	char *system, *name, *text;
	bool parsed;
	struct tep_event *event; /* NULL if it cannot be parsed */
};

struct lazy_symbols {
	char *text;
	bool parsed;
	struct symbols symbols;
};

struct schema {
	bool big_endian;
	unsigned int long_size;
	VECTOR(struct format) formats; /* by ID */
	struct tep_handle *tep;
	pthread_mutex_t symbols_lock;
	struct lazy_symbols kallsyms, printk;
};

/* libtraceevent's parser keeps its input in globals, and several traces may be read at once. */
static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER;

struct schema *schema_create(bool big_endian, unsigned int long_size)
{
	struct schema *schema = NEW(struct schema);

	schema->big_endian = big_endian;
	schema->long_size = long_size;
	pthread_mutex_init(&schema->symbols_lock, NULL);
	return schema;
}

void schema_destroy(struct schema *schema)
{
	VECTOR_EACH(format, &schema->formats) {
		free(format->system);
		free(format->name);
		free(format->text);
	}
	free(schema->formats.at);
	if (schema->tep)
		tep_free(schema->tep);
	pthread_mutex_destroy(&schema->symbols_lock);
	free(schema->kallsyms.text);
	free(schema->kallsyms.symbols.at);
	free(schema->printk.text);
	free(schema->printk.symbols.at);
	free(schema);
}

bool schema_add_format(struct schema *schema, const char *system, const char *text, size_t size)
{
	SCOPED(free) char *copy = xstrndup(text, MIN(size, FORMAT_MAX_SIZE));
	const char *name = strstr(copy, "name: "), *at = strstr(copy, "\nID: ");
	uint64_t id;

	if (!name || !at)
		return false;
	name += strlen("name: ");
	at += strlen("\nID: ");
	if (!number_scan(&at, at + strlen(at), 10, &id) || id > ID_MAX)
		return false;

	struct format *format = VECTOR_REACH(&schema->formats, id);

	if (!format->name) {
		format->system = system ? xstrdup(system) : NULL;
		format->name = xstrndup(name, strcspn(name, "\r\n"));
		format->text = TAKE(copy);
	}
	return true;
}

void schema_set_symbols(struct schema *schema, char *text)
{
	free(schema->kallsyms.text);
	schema->kallsyms.text = text;
}

void schema_set_printk_formats(struct schema *schema, char *text)
{
	free(schema->printk.text);
	schema->printk.text = text;
}

const char *schema_event_system(const struct schema *schema, unsigned int id)
{
	return id < schema->formats.count ? schema->formats.at[id].system : NULL;
}

const char *schema_event_name(const struct schema *schema, unsigned int id)
{
	return id < schema->formats.count ? schema->formats.at[id].name : NULL;
}

const char *schema_format_text(const struct schema *schema, unsigned int id)
{
	return schema->formats.at[id].text;
}

bool schema_is_big_endian(const struct schema *schema)
{
	return schema->big_endian;
}

unsigned int schema_long_size(const struct schema *schema)
{
	return schema->long_size;
}

size_t schema_id_count(const struct schema *schema)
{
	return schema->formats.count;
}

/* "field:char comm[16];\toffset:8;\tsize:16;\tsigned:0;" and nothing that only looks like it. */
static bool is_field_line(const char *line)
{
	static const char word[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
	const char *at = text_after(line, "field:");

	if (!at || strlen(line) > 256 || !strspn(at + strspn(at, " "), word))
		return false;
	for (; *at != ';'; at++) {
		if (*at == '[' && at[1 + strspn(at + 1, word)] == ']')
			at += 1 + strspn(at + 1, word);
		else if (!*at || !(strchr(word, *at) || strchr(" *", *at)))
			return false;
	}
	for (const char *const *key = (const char *[]){ "offset:", "size:", "signed:", NULL }; *key;
	     key++) {
		at += 1 + strspn(at + 1, " \t");
		/* Kernels before 2.6.33 stop after the size. */
		if (!*at && !key[1])
			return true;
		at = text_after(at, *key);
		if (!at || !is_digit(*at) || at[strspn(at, "0123456789")] != ';')
			return false;
		at += strspn(at, "0123456789");
	}
	return !at[1];
}

/* With the plainest type of its kind: the library leaks on many that are no C. */
static void add_field(struct text *clean, const char *line)
{
	const char *type = line + strlen("field:"), *rest = strchr(type, ';'), *end = rest;
	bool is_array = memchr(type, '[', rest - type);

	if (end[-1] == ']')
		end = memrchr(type, '[', rest - type);

	const char *name = end;

	while (name > type && !strchr(" *]", name[-1]))
		name--;
	type += strspn(type, " ");
	if (name == end || text_after(name, "__attribute__"))
		return;
	if (text_after(type, "__data_loc") || text_after(type, "__rel_loc"))
		text_printf(clean, "\tfield:%s char[] %.*s%s\n",
			    type[2] == 'd' ? "__data_loc" : "__rel_loc", (int)(end - name), name,
			    rest);
	else
		text_printf(clean, "\tfield:char %.*s%s%s\n", (int)(end - name), name,
			    is_array ? "[]" : "", rest);
}

/*
 * libtraceevent trusts what it parses, and 1.7.1 uses freed memory on some `print fmt` lines of
 * real kernels. So it gets only the well-formed fields, which is all that we ask it about.
 */
static struct tep_event *parse_format(struct schema *schema, unsigned int id)
{
	const char *text = schema->formats.at[id].text;
	SCOPED(free)
	char *fields = xstrndup(text, (strstr(text, PRINT_FMT) ?: strchr(text, 0)) - text);
	SCOPED(free) struct text clean = { 0 };
	struct tep_event *event = NULL;

	text_printf(&clean, "name: event\nID: %u\nformat:\n", id);
	for (char *rest = fields, *line; (line = strsep(&rest, "\r\n"));) {
		line += strspn(line, " \t");
		if (is_field_line(line))
			add_field(&clean, line);
	}
	text_printf(&clean, "\n" PRINT_FMT " \"\"\n");

	pthread_mutex_lock(&parser_lock);
	tep_set_loglevel(TEP_LOG_NONE);
	if (!schema->tep)
		schema->tep = tep_alloc();
	if (schema->tep) {
		tep_set_long_size(schema->tep, (int)schema->long_size);
		if (tep_parse_format(schema->tep, &event, clean.at, clean.count, "ftally"))
			event = NULL;
	}
	pthread_mutex_unlock(&parser_lock);
	return event;
}

struct field schema_field(struct schema *schema, unsigned int id, const char *name)
{
	struct format *format = &schema->formats.at[id];

	if (!format->parsed)
		format->event = parse_format(schema, id);
	format->parsed = true;

	struct tep_format_field *field =
		format->event ? tep_find_any_field(format->event, name) : NULL;

	if (!field || field->offset < 0 || field->size < 0)
		return (struct field){ 0 };
	return (struct field){
		.offset = field->offset,
		.size = field->size,
		.exists = true,
		.is_text = field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC),
		.is_signed = field->flags & TEP_FIELD_IS_SIGNED,
		.is_dynamic = field->flags & TEP_FIELD_IS_DYNAMIC,
		.is_relative = field->flags & TEP_FIELD_IS_RELATIVE,
	};
}

void schema_flag_letters(const struct schema *schema, unsigned int id, char letters[64])
{
	const char *at = strstr(schema->formats.at[id].text, "__print_flags(");

	memset(letters, 0, 64);
	/* Each flag is written as { 0x0002, "D" }. */
	while (at && (at = strchr(at, '{'))) {
		char *name;
		uint64_t bits = strtoull(++at, &name, 0);

		name += strspn(name, ", ");
		for (; bits; bits &= bits - 1)
			letters[__builtin_ctzll(bits)] = name[0] == '"' && name[1] ? name[1] : '?';
	}
}

static const struct symbols *parsed_once(struct schema *schema, struct lazy_symbols *lazy,
					 void (*parse)(struct symbols *symbols, char *text))
{
	pthread_mutex_lock(&schema->symbols_lock);
	if (!lazy->parsed)
		parse(&lazy->symbols, lazy->text);
	lazy->parsed = true;
	pthread_mutex_unlock(&schema->symbols_lock);
	return &lazy->symbols;
}

const struct symbols *schema_symbols(struct schema *schema)
{
	return parsed_once(schema, &schema->kallsyms, symbols_parse_kallsyms);
}

const struct symbols *schema_printk_formats(struct schema *schema)
{
	return parsed_once(schema, &schema->printk, symbols_parse_printk);
}
