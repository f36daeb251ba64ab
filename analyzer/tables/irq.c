/* Interrupts: the time that each handler had to itself. */
#include "analyzer/machine/machine.h"
#include "analyzer/tally/dropped_counts.h"
#include "analyzer/tally/feed.h"

enum {
	CPU,
	KIND,
	NAME,
	IRQ,
	KEYS
};
enum {
	HANDLER
};

static const char *const kinds[] = { "hard", "soft", NULL };

static const struct key irq_keys[] = {
	[CPU] = { "cpu", KEY_NUMBER, "the CPU that ran the handler" },
	[KIND] = { "kind", KEY_TEXT, "a hard interrupt or a softirq", kinds },
	[NAME] = { "name", KEY_TEXT, "the handler's name, the softirq, or the reason for an IPI" },
	[IRQ] = { "irq", KEY_NUMBER, "the interrupt's number, if it has one" },
	{ NULL },
};

static const struct measure irq_measures[] = {
	[HANDLER] = { "handler", MEASURE_STRETCH,
		      "time in a handler, less the handlers nested in it and its time off the CPU",
		      "calls" },
	{ NULL },
};

static void on_handler(void *state, const struct slice *part)
{
	struct feed *feed = (*(const struct context **)state)->feed;
	int64_t entry = part->handler.entry, exit = part->handler.exit;
	key_value keys[KEYS] = {
		[CPU] = part->cpu,
		[KIND] = key_text(kinds[part->handler.is_soft]),
		[NAME] = key_text(part->task.comm),
		[IRQ] = part->handler.irq < 0 ? KEY_UNKNOWN : (key_value)part->handler.irq,
	};

	if (part->handler.is_last_part && part->start == entry) {
		feed_stretch(feed, HANDLER, keys, entry, exit);
		return;
	}
	feed_part(feed, HANDLER, keys, part->start, part->end, part->handler.own_time);
	if (part->handler.is_last_part)
		feed_whole(feed, HANDLER, keys, entry, exit, part->handler.own_time);
}

/* Its whole state is its context. */
static void irq_start(void *state, const struct context *context)
{
	*(const struct context **)state = context;
}

static void irq_finish(void *state)
{
	const struct context *context = *(const struct context **)state;
	const struct interrupts *interrupts = &context->machine->interrupts;

	warn_of_dropped(context,
			(const struct dropped_count[]){
				{ interrupts->across_gap, "call", "across a gap" },
				{ interrupts->across_suspend, "call", "across a suspend" },
				{ interrupts->unended, "call", "with no exit" },
				{ interrupts->unbegun, "exit", "with no entry" },
				{ interrupts->preempted_unseen, "softirq",
				  "that lost the CPU with no sched_switch to say for how long" },
				{ 0 } });
	if (interrupts->has_soft && !interrupts->has_hard)
		notes_add(
			context->warnings,
			"the recording has no hard interrupts, so a softirq's time includes them");
}

static const struct subscription irq_events[] = {
	{ HANDLERS(on_handler) },
	{ NULL },
};

/* clang-format off */
static const struct section_layout irq_section = {
	.title = "Interrupts",
	.rank = 15,
	.charts = {
		{ "Time in interrupt handlers", CHART_STACK, QUANTITY_NS, "handler", { "name" },
		  "handlers", .is_detail = true },
	},
	.lists = {
		{ "Longest interrupt handlers", { LIST_WORST("cpu,kind,name", "handler") },
		  { "Longest interrupt handler", "{name} on CPU {cpu}", "duration" } },
		{ "Interrupts by handler", { LIST_TOTAL("kind,name", NULL) } },
	},
};

static const struct metric irq_metrics[] = {
	{ "irq.handler", "handler", DIMENSION_LOAD, ONE_MS_PER_S, METRIC_GATED | METRIC_SUM,
	  "the CPU time of an interrupt's handler", .phrase = "the CPU time of the interrupt {}" },
	{ NULL },
};

#define ENTRY(name) &x86_vector_entries[X86_##name],
#define EXIT(name) &x86_vector_exits[X86_##name],
/* clang-format on */

const struct analysis irq_analysis = {
	.name = "irq",
	.summary = "time in hard interrupts and softirqs",
	.examples = { { "--total --by kind,name --format table", "which handlers take the time" },
		      { "--worst 10 --where cpu=2", "the ten longest handlers on one CPU" } },
	.keys = irq_keys,
	.measures = irq_measures,
	.default_keys = "cpu,kind,name",
	.default_values = "handler,calls,handler_max",
	.wide_key = "name",
	.section = &irq_section,
	.metrics =
		&(const struct metric_set){ .rank = 90, .by = "kind,name", .metrics = irq_metrics },
	.events = irq_events,
	.needs = { ANY_OF(&irq_handler_entry, &softirq_entry, X86_VECTORS(ENTRY) & ipi_entry),
		   ANY_OF(&irq_handler_exit, &softirq_exit, X86_VECTORS(EXIT) & ipi_exit) },
	.state_size = sizeof(struct context *),
	.start = irq_start,
	.finish = irq_finish,
};
