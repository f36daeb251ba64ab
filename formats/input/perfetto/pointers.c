#include "formats/input/perfetto/pointers.h"

#include "formats/input/perfetto/catalog.h"
#include "util/text.h"

/* By the start of their events' names. A pointer to a struct or to const keeps its value. */
static const struct {
	const char *events, *fields[4];
} pointers[] = {
	{ "alarmtimer_", { "alarm" } },
	{ "consume_skb", { "skbaddr", "location" } },
	{ "contention_", { "lock_addr" } },
	{ "csd_", { "csd", "func", "callsite" } },
	{ "dwc3_readl", { "base" } },
	{ "dwc3_writel", { "base" } },
	{ "hrtimer_", { "hrtimer", "function" } },
	{ "io_uring_", { "ctx", "req", "link", "tctx" } },
	{ "ipi_send_", { "callsite", "callback" } },
	{ "irq_handler_entry", { "handler" } },
	{ "kfree_skb", { "skbaddr", "location", "rx_sk" } },
	{ "lock_", { "lockdep_addr" } },
	{ "mm_shrink_slab_end", { "shrink", "field_4" } },
	{ "mm_shrink_slab_start", { "shrink", "field_8" } },
	{ "net_dev_", { "skbaddr" } },
	{ "netif_", { "skbaddr" } },
	{ "nmi_handler", { "handler" } },
	{ "notifier_", { "cb" } },
	{ "percpu_", { "base_addr", "ptr" } },
	{ "qdisc_", { "skbaddr" } },
	{ "rcu_", { "rhp", "func" } },
	{ "sched_kthread_work_", { "work", "function", "worker" } },
	{ "tasklet_", { "tasklet", "func" } },
	{ "timer_", { "timer", "function" } },
	{ "workqueue_", { "work", "function", "workqueue" } },
};

static bool is_plain_pointer(const char *event, const char *field)
{
	for (size_t i = 0; i < COUNT_OF(pointers); i++) {
		for (size_t k = 0; k < COUNT_OF(pointers[i].fields); k++) {
			if (pointers[i].fields[k] && text_equal(pointers[i].fields[k], field) &&
			    text_after(event, pointers[i].events))
				return true;
		}
	}
	return false;
}

void mark_pointers(struct event_kind *kind)
{
	for (unsigned int i = 0; i < TRANSCODED_FIELDS_MAX; i++) {
		char type = kind->types[i];

		if ((!type || type == PROTO_UINT32 || type == PROTO_UINT64) &&
		    is_plain_pointer(kind->name, event_kind_field_name(kind, i)))
			kind->types[i] = PROTO_POINTER;
	}
}

struct error *refuse_pointer_use(const struct request *request, const struct recording *recording,
				 const struct event_kind *kind, unsigned int index)
{
	struct type_set types =
		tracepoints_named(&recording->tracepoints, kind->system, kind->name);
	const char *field = event_kind_field_name(kind, index);
	bool is_function = kind->types[index] == PROTO_FUNCTION;

	TYPE_SET_EACH(type, &types) {
		const struct tracepoint *tracepoint = recording->tracepoints.at[type];
		const struct field_declaration *declared = tracepoint_field(tracepoint, field);

		if (!declared || !(tracepoint->traits & TRACEPOINT_FROM_USER) ||
		    !request_wants(request, type) || request->is_for_examples ||
		    (is_function && !declared->matched_with))
			continue;
		return error_new(
			"the field '%s' of %s is a pointer, which Perfetto renumbers each time it "
			"reads the kernel's buffers, so its values tell nothing; %s",
			field, tracepoint->name,
			is_function ? "record with 'symbolize_ksyms: true'"
				    : "use another field, or record a trace.dat");
	}
	return NULL;
}
