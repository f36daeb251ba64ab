#include "formats/input/binary/transcoder.h"

#include "formats/input/binary/decoder.h"
#include "util/bytes.h"
#include "util/text.h"

#define FLAGS_OFFSET 2
#define PID_OFFSET 4
#define NAME_LENGTH_MAX 127
/* A dynamic field gives its offset and its length in 16 bits each. */
#define RECORD_SIZE_MAX UINT16_MAX
/* Follows the kinds of values. */
#define KIND_FLAGS UINT8_MAX

struct transcoder {
	struct schema *schema;
	struct decoder *decoder;
	VECTOR(struct transcoded_format *) formats;
	uint8_t record[RECORD_SIZE_MAX];
};

static const struct {
	const char *type, *suffix;
	unsigned int size;
	bool is_signed;
} c_types[] = {
	[VALUE_INT32] = { "int", "", 4, true },
	[VALUE_UINT32] = { "unsigned int", "", 4 },
	[VALUE_INT64] = { "s64", "", 8, true },
	[VALUE_UINT64] = { "u64", "", 8 },
	[VALUE_POINTER] = { "void *", "", 8 },
	[VALUE_COMM] = { "char", "[16]", COMM_SIZE },
	[VALUE_TEXT] = { "__data_loc char[]", "", 4 },
	[VALUE_BYTE_ARRAY] = { "__data_loc u8[]", "", 4 },
	[VALUE_NUMBER_ARRAY] = { "__data_loc u64[]", "", 4 },
};

/* The files hold no `print fmt`, so this stands in for the constants that kernels agree on. */
static const struct {
	const char *event_prefix, *field, *printed;
} constants[] = {
	{ "sched_switch", "prev_state",
	  "\"prev_state=%s%s\", REC->prev_state & 0xff ? __print_flags(REC->prev_state & 0xff, \"|\", "
	  "{ 0x01, \"S\" }, { 0x02, \"D\" }, { 0x04, \"T\" }, { 0x08, \"t\" }, { 0x10, \"X\" }, "
	  "{ 0x20, \"Z\" }, { 0x40, \"P\" }, { 0x80, \"I\" }) : \"R\", "
	  "REC->prev_state & 0x100 ? \"+\" : \"\"" },
	{ "softirq_", "vec",
	  "\"vec=%u [action=%s]\", REC->vec, __print_symbolic(REC->vec, { 0, \"HI\" }, "
	  "{ 1, \"TIMER\" }, { 2, \"NET_TX\" }, { 3, \"NET_RX\" }, { 4, \"BLOCK\" }, "
	  "{ 5, \"IRQ_POLL\" }, { 6, \"TASKLET\" }, { 7, \"SCHED\" }, { 8, \"HRTIMER\" }, "
	  "{ 9, \"RCU\" })" },
	{ "irq_handler_exit", "ret", "\"ret=%s\", REC->ret ? \"handled\" : \"unhandled\"" },
	{ "contention_begin", "flags",
	  "\"flags=%s\", __print_flags(REC->flags, \"|\", { 1, \"SPIN\" }, { 2, \"READ\" }, "
	  "{ 4, \"WRITE\" }, { 8, \"RT\" }, { 16, \"PERCPU\" }, { 32, \"MUTEX\" })" },
};

struct error *transcoder_create(const struct request *request, const struct recording *recording,
				struct transcoder **ret)
{
	*ret = NEW(struct transcoder);
	(*ret)->schema = schema_create(HOST_IS_BIG_ENDIAN, 8);
	return decoder_create((*ret)->schema, request, recording, &(*ret)->decoder);
}

void transcoder_destroy(struct transcoder *transcoder)
{
	if (transcoder->decoder)
		decoder_destroy(transcoder->decoder);
	schema_destroy(transcoder->schema);
	VECTOR_EACH(format, &transcoder->formats)
		free(*format);
	free(transcoder->formats.at);
	free(transcoder);
}

/* OTHERS are the characters that it may have besides letters and digits. */
static void add_name(struct text *text, const char *name, const char *others)
{
	size_t start = text->count;

	text_printf(text, "%.*s", NAME_LENGTH_MAX, name && *name ? name : "_");
	for (char *at = text->at + start; *at; at++) {
		if (!is_digit(*at) && !((*at | 0x20) >= 'a' && (*at | 0x20) <= 'z') &&
		    !strchr(others, *at))
			*at = '_';
	}
}

static void add_field(struct text *text, struct transcoded_format *format,
		      const struct named_field *field)
{
	__typeof__(*c_types) *type = &c_types[field->kind];
	size_t index = format->count++;

	if (field->kind < VALUE_COMM && field->name && text_equal(field->name, "common_flags")) {
		format->kinds[index] = KIND_FLAGS;
		format->offsets[index] = FLAGS_OFFSET;
		text_printf(text,
			    "\tfield:unsigned char common_flags;\toffset:%d;\tsize:1;\tsigned:0;\n",
			    FLAGS_OFFSET);
		return;
	}
	format->kinds[index] = field->kind;
	format->offsets[index] = format->size;
	text_printf(text, "\tfield:%s ", type->type);
	add_name(text, field->name, "");
	text_printf(text, "%s;\toffset:%u;\tsize:%u;\tsigned:%d;\n", type->suffix, format->size,
		    type->size, type->is_signed);
	format->size += type->size;
}

static const char *print_format(const char *name, const struct named_field *fields, size_t count)
{
	for (size_t i = 0; name && i < COUNT_OF(constants); i++) {
		for (size_t k = 0; k < count && text_after(name, constants[i].event_prefix); k++) {
			if (fields[k].name && text_equal(fields[k].name, constants[i].field))
				return constants[i].printed;
		}
	}
	return "\"\"";
}

struct error *transcoder_define(struct transcoder *transcoder, const char *system, const char *name,
				const struct named_field *fields, size_t count,
				const struct transcoded_format **ret)
{
	SCOPED(free) struct text text = { 0 };

	if (transcoder->formats.count == TRANSCODED_FORMATS_MAX)
		return error_new("its kinds of event pass the limit of %d", TRANSCODED_FORMATS_MAX);

	struct transcoded_format *format = NEW(struct transcoded_format);

	*VECTOR_PUSH(&transcoder->formats) = format;
	*format = (struct transcoded_format){ transcoder->formats.count, COMMON_SIZE };
	text_printf(&text, "name: ");
	/* Those of perf's counters, as in "cpu-clock:u" or "cpu/event=0x3c/". */
	add_name(&text, name, ":-./=,");
	text_printf(&text,
		    "\nID: %u\nformat:\n"
		    "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
		    "\tfield:int common_pid;\toffset:%d;\tsize:4;\tsigned:1;\n\n",
		    format->id, PID_OFFSET);
	for (size_t i = 0; i < MIN(count, TRANSCODED_FIELDS_MAX); i++)
		add_field(&text, format, &fields[i]);
	text_printf(&text, "\nprint fmt: %s\n", print_format(name, fields, format->count));
	schema_add_format(transcoder->schema, system, text.at, text.count);
	TRY(decoder_add_formats(transcoder->decoder));
	format->unwanted_type = decoder_unwanted(transcoder->decoder)[format->id];
	*ret = format;
	return NULL;
}

/* Appends VALUE at END, cut to what fits, and gives the new end. */
static size_t add_dynamic(uint8_t *record, size_t end, uint8_t *field,
			  const struct field_value *value, bool is_text)
{
	size_t room = RECORD_SIZE_MAX - end;
	size_t length = MIN(value->number, room & ~(size_t)7);

	if (length)
		memcpy(record + end, value->bytes, length);
	if (is_text && length < room)
		record[end + length++] = '\0';
	memcpy(field, &(uint32_t){ length << 16 | end }, 4);
	return end + length;
}

bool transcoder_decode(struct transcoder *transcoder, const struct transcoded_format *format,
		       const struct field_value *values, struct event *origin, struct batch *batch)
{
	uint8_t *record = transcoder->record;
	size_t end = format->size;

	memcpy(record, &format->id, sizeof(format->id));
	memcpy(record + PID_OFFSET, &origin->pid, sizeof(origin->pid));
	for (size_t i = 0, count = format->count; i < count; i++) {
		uint8_t *field = record + format->offsets[i], kind = format->kinds[i];
		const struct field_value *value = &values[i];

		if (kind <= VALUE_UINT32) {
			memcpy(field, &(uint32_t){ value->number }, 4);
		} else if (kind <= VALUE_POINTER) {
			memcpy(field, &value->number, 8);
		} else if (kind == VALUE_COMM && value->number >= COMM_SIZE) {
			memcpy(field, value->bytes, COMM_SIZE);
		} else if (kind == VALUE_COMM) {
			memset(field, 0, COMM_SIZE);
			if (value->number)
				memcpy(field, value->bytes, value->number);
		} else if (kind == KIND_FLAGS) {
			*field = value->number;
		} else {
			end = add_dynamic(record, end, field, value, kind == VALUE_TEXT);
		}
	}
	return decoder_decode(transcoder->decoder, record, end, origin, batch);
}
