#include "formats/events/irq.h"

/* A recording of a few tasks has only the interrupts that hit those tasks. */
#define EVERYWHERE TRACEPOINT_SYSTEM_WIDE
#define ON_SOME_MACHINES (TRACEPOINT_SYSTEM_WIDE | TRACEPOINT_RARE)

/* clang-format off */
const struct tracepoint irq_handler_entry = {
	"irq", "irq_handler_entry",
	FIELDS(FIELD(irq_handler, irq, FIELD_INT), FIELD(irq_handler, name, FIELD_TEXT)),
	EVERYWHERE,
};

const struct tracepoint irq_handler_exit = {
	"irq", "irq_handler_exit", FIELDS(FIELD(irq_handler, irq, FIELD_INT)), EVERYWHERE,
};

static const struct field_declaration
	softirq_fields[] = { FIELD(softirq, vec, FIELD_UNSIGNED), { NULL } },
	ipi_fields[] = { FIELD(ipi, reason, FIELD_TEXT), { NULL } },
	no_fields[] = { { NULL } };

const struct tracepoint
	softirq_entry = { "irq", "softirq_entry", softirq_fields, EVERYWHERE },
	softirq_exit = { "irq", "softirq_exit", softirq_fields, EVERYWHERE },
	ipi_entry = { "ipi", "ipi_entry", ipi_fields, ON_SOME_MACHINES },
	ipi_exit = { "ipi", "ipi_exit", ipi_fields, ON_SOME_MACHINES };

#define ENTRY(name) { "irq_vectors", #name "_entry", no_fields, ON_SOME_MACHINES },
#define EXIT(name) { "irq_vectors", #name "_exit", no_fields, ON_SOME_MACHINES },
const struct tracepoint x86_vector_entries[] = { X86_VECTORS(ENTRY) },
			x86_vector_exits[] = { X86_VECTORS(EXIT) };
/* clang-format on */
