#include "formats/input/binary/stack_addresses.h"

#define KNOWN_BITS 9
#define KNOWN_FRAMES_MAX 48

struct named_stack {
	const char *frames;
	size_t count;
	uint64_t addresses[KNOWN_FRAMES_MAX];
};

void stack_add_kernel_address(struct stack_builder *builder, struct schema *schema,
			      const struct symbols *given, uint64_t address)
{
	const struct symbol *symbol = schema ? symbols_find(schema_symbols(schema), address) : NULL;

	if (!symbol && given)
		symbol = symbols_find(given, address);
	if (symbol && *symbol->text)
		stack_add_name(builder, symbol->text, strlen(symbol->text));
	else
		stack_add_address(builder, address);
}

void stack_namer_scope_end(struct stack_namer *namer)
{
	stack_builder_scope_end(&namer->builder);
	free(namer->known);
}

const char *stack_of_addresses(struct stack_namer *namer, struct name_cache *names,
			       struct schema *schema, const struct symbols *given)
{
	size_t count = namer->count, size = count * sizeof(*namer->addresses);
	uint64_t hash = 0;

	namer->count = 0;
	for (size_t i = 0; i < count; i++)
		hash = (hash << 7 | hash >> 57) + namer->addresses[i];
	namer->known = namer->known ?: xcalloc(1 << KNOWN_BITS, sizeof(*namer->known));

	struct named_stack *known =
		&namer->known[(hash ^ hash >> 32) * 0x9e3779b97f4a7c15 >> (64 - KNOWN_BITS)];

	if (known->count == count && memcmp(known->addresses, namer->addresses, size) == 0)
		return known->frames;
	for (size_t i = 0; i < count; i++)
		stack_add_kernel_address(&namer->builder, schema, given, namer->addresses[i]);

	const char *frames = stack_finish(&namer->builder, names);

	if (count <= KNOWN_FRAMES_MAX) {
		known->frames = frames;
		known->count = count;
		memcpy(known->addresses, namer->addresses, size);
	}
	return frames;
}

/* The user's symbols are later applied to each frame that is an address, as if of this boot. */
static void add_earlier_frame(struct stack_builder *builder, const struct payload_reader *reader,
			      uint64_t address)
{
	const struct symbol *symbol = payload_symbol(reader, false, &address);
	const char *name = symbol ? symbol->text : "[unknown]";

	if (symbol || reader->given_symbols)
		stack_add_name(builder, name, strlen(name));
	else
		stack_add_address(builder, address);
}

struct stack_layout *stack_layout_create(struct schema *schema, unsigned int id)
{
	struct stack_layout *layout = NEW(struct stack_layout);

	layout->size = schema_field(schema, id, "size");
	layout->caller = schema_field(schema, id, "caller");
	return layout;
}

const char *stack_of_record(struct stack_namer *namer, struct payload_reader *reader,
			    const struct stack_layout *layout, struct cursor record)
{
	unsigned int long_size = schema_long_size(reader->schema);
	uint64_t end_mark = long_size == 4 ? UINT32_MAX : UINT64_MAX;
	uint64_t count = FRAMES_MAX;

	if (!layout->caller.exists)
		return NULL;
	/* The format always declares eight frames. The field `size` has the true number. */
	if (layout->size.exists) {
		struct cursor size = record;

		cursor_take(&size, layout->size.offset);
		count = cursor_number(&size, layout->size.size);
	}
	cursor_take(&record, layout->caller.offset);
	for (count = MIN(count, FRAMES_MAX); count; count--) {
		uint64_t address = cursor_number(&record, long_size);

		/* Kernels before 5.2 end the list with all ones, or fill it up with zeros. */
		if (!address || address == end_mark)
			break;
		if (reader->boot)
			add_earlier_frame(&namer->builder, reader, address);
		else
			namer->addresses[namer->count++] = address;
	}
	return reader->boot ? stack_finish(&namer->builder, &reader->names)
			    : stack_of_addresses(namer, &reader->names, reader->schema, NULL);
}
