/* The events of interrupt handlers and softirqs. */
#ifndef FORMATS_EVENTS_IRQ_H
#define FORMATS_EVENTS_IRQ_H

#include "formats/events/tracepoint.h"

struct irq_handler {
	const char *name; /* on entry */
	int32_t irq;
};

struct softirq {
	uint32_t vec;
};

/* An inter-processor interrupt on ARM. */
struct ipi {
	const char *reason;
};

extern const struct tracepoint irq_handler_entry, irq_handler_exit; /* irq_handler */
extern const struct tracepoint softirq_entry, softirq_exit; /* softirq */
extern const struct tracepoint ipi_entry, ipi_exit; /* ipi */

/* The interrupts of x86 that pass no irq_handler event. Each has NAME_entry and NAME_exit. */
#define X86_VECTORS(EACH)          \
	EACH(local_timer)          \
	EACH(reschedule)           \
	EACH(call_function)        \
	EACH(call_function_single) \
	EACH(irq_work)             \
	EACH(x86_platform_ipi)     \
	EACH(spurious_apic)        \
	EACH(error_apic)           \
	EACH(thermal_apic)         \
	EACH(threshold_apic)       \
	EACH(deferred_error_apic)

#define VECTOR_NUMBER(name) X86_##name,
enum {
	X86_VECTORS(VECTOR_NUMBER) X86_VECTOR_COUNT
};
#undef VECTOR_NUMBER

/* By those numbers. They have no fields. */
extern const struct tracepoint x86_vector_entries[X86_VECTOR_COUNT],
	x86_vector_exits[X86_VECTOR_COUNT];

#endif
