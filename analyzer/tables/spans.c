/* The time between named begin and end points: markers, function_graph, and pairs of events. */
#include "analyzer/spans/span_events.h"
#include "formats/events/function_graph.h"

static const struct key spans_keys[] = {
	[SPAN_NAME] = { "name", KEY_TEXT,
			"the marker's name, the function, or the pair's first event" },
	[SPAN_SOURCE] = { "source", KEY_TEXT, "where the span comes from", span_sources },
	[SPAN_CPU] = { "cpu", KEY_NUMBER, "the CPU on which it began" },
	[SPAN_PID] = { "pid", KEY_NUMBER, "the thread that began it" },
	[SPAN_COMM] = { "comm", KEY_TEXT, "its name" },
	TGID_KEY(SPAN_TGID),
	CGROUP_KEY(SPAN_CGROUP),
	{ NULL },
};

static const struct measure spans_measures[] = {
	[SPAN_WHOLE] = { "span", MEASURE_STRETCH,
			 "time from begin to end; recursion is summed once", "calls" },
	[SPAN_SELF] = { "self", MEASURE_STRETCH, "the same, less the spans nested directly in it" },
	{ NULL },
};

static bool spans_adapt(struct analysis *copy, const struct settings *settings)
{
	copy->use_field = pairs_use_field;
	return settings_pairs(settings)->count;
}

static struct error *why_unanswerable(struct question *question)
{
	question->has_events |= pairs_are_recorded(question->settings, question->recording);
	return NULL;
}

/* Stands for them in the message that says what a trace lacks. */
static const struct tracepoint pair_events = { .name = "event of a --pair" };

/* clang-format off */
static const struct section_layout spans_section = {
	.title = "Spans",
	.rank = 70,
	.charts = {
		{ "Time in spans, less those inside them", CHART_STACK, QUANTITY_NS, "self", { "name" },
		  "spans", .is_detail = true },
	},
	.lists = {
		{ "Longest spans", { LIST_WORST("name,cpu,pid,comm", "span") },
		  { "Longest span", "{name}, in {comm} ({pid})", "duration" },
		  .stall_rank = 50 },
		{ "Spans by name", { LIST_TOTAL("name", "span,self,calls,span_mean,span_max") } },
	},
};
/* clang-format on */

/* Async spans enclose the others, so they would fill every list of the longest. */
static const char *const on_one_thread[] = { "source!=async", NULL };

static const struct metric spans_metrics[] = {
	{ "spans.calls", "calls", DIMENSION_RATE, ONE_PER_S, METRIC_SUM, "how often a span ends",
	  .phrase = "the rate of the span {}" },
	{ "spans.span_mean", "span_mean", DIMENSION_TIME, NS_PER_US, METRIC_GATED | METRIC_VITAL,
	  "a span's mean length", .stretch = "span" },
	{ "spans.span_p99", "span_p99", DIMENSION_TIME, 10 * NS_PER_US, 0,
	  "a span's length: 99th percentile", .stretch = "span" },
	{ "spans.span_max", "span_max", DIMENSION_TIME, 10 * NS_PER_US, 0,
	  "a span's greatest length", .stretch = "span" },
	{ NULL },
};

const struct analysis spans_analysis = {
	.name = "spans",
	.summary = "time between named begin and end points",
	.examples = { { "--total --sort self --format table", "where the time went" },
		      { "--pair irq_handler_entry,irq_handler_exit --worst 5",
			"the longest interrupt handlers" } },
	.keys = spans_keys,
	.measures = spans_measures,
	.default_keys = "name",
	.default_values = "calls,span,self,span_mean,span_max",
	.wide_key = "name",
	.options = OPTION_SETS(&pair_options),
	.fields_flag = "--pair",
	.section = &spans_section,
	.metrics = &(const struct metric_set){ .rank = 70, .by = "name", .metrics = spans_metrics },
	.advice =
		"A program marks a span by writing 'B|PID|NAME' and 'E' to trace_marker, and --pair "
		"makes spans of any two events; kernel functions take function_graph.",
	.stall = &(const struct stall_kind){ "span", "spent", "in the span {}", "name",
					     on_one_thread, .least_excess = 2 * NS_PER_MS,
					     .is_span = true, .title = "{}", .rank = 20 },
	.events = span_events,
	.needs = { ANY_OF(&funcgraph_exit, SPAN_MARKERS, &probe_ends, &pair_events) },
	.add_events = span_events_add_pairs,
	.why_unanswerable = why_unanswerable,
	.adapt = spans_adapt,
	.naming_keys = KEY_BIT(SPAN_COMM),
	.state_size = sizeof(struct open_spans),
	.start = open_spans_init,
	.finish = open_spans_finish,
	.release = open_spans_deinit,
};
