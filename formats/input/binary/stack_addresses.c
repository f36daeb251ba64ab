#include "formats/input/binary/stack_addresses.h"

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

void stack_add_record(struct stack_builder *builder, const struct payload_reader *reader,
		      const struct stack_layout *layout, struct cursor record)
{
	unsigned int long_size = schema_long_size(reader->schema);
	uint64_t end_mark = long_size == 4 ? UINT32_MAX : UINT64_MAX;
	uint64_t count = FRAMES_MAX;

	if (!layout->caller.exists)
		return;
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
			add_earlier_frame(builder, reader, address);
		else
			stack_add_kernel_address(builder, reader->schema, NULL, address);
	}
}
