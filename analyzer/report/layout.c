#include "analyzer/report/layout.h"

#include <assert.h>

#include "util/text.h"

#define WORST(keys, value) .shape = SHAPE_WORST, .worst = 5, .by = (keys), .values = (value)
#define TOTAL(keys, all_values) .shape = SHAPE_TOTAL, .by = (keys), .values = (all_values)

static const char *const known_frequency[] = { "freq_khz!=" };

/* clang-format off */
const struct table_layout layouts[] = {
	{ "locks", "btrfs tree locks", {
		{ "Lock wait by tree", CHART_STACK, QUANTITY_NS, "wait", { "tree" }, "trees" },
		{ "Lock hold by tree", CHART_STACK, QUANTITY_NS, "hold", { "tree" }, "trees" },
	}, {
		{ "Longest lock waits",
		  { WORST("tree,mode,pid,comm,blocker_pid,blocker_comm", "wait") },
		  { "Longest lock wait", "{comm} ({pid}) on the {tree} tree", "duration" } },
		{ "Longest lock holds", { WORST("tree,mode,cpu,pid,comm", "hold") },
		  { "Longest lock hold", "{comm} ({pid}) on the {tree} tree", "duration" },
		  .chart = 1 },
		{ "Locks by tree", { TOTAL("tree", NULL) } },
	} },
	{ "rt", "Real-time runtime", {
		{ "Real-time runtime by task", CHART_STACK, QUANTITY_NS, "runtime", { "comm" }, "tasks",
		  .unknown = "unknown" },
	}, {
		{ "Longest real-time runs", { WORST("cpu,class,prio,pid,comm", "runtime") },
		  { "Longest real-time run", "{comm} ({pid}) on CPU {cpu}", "duration" } },
		{ "Real-time runtime by task", { TOTAL("comm", "runtime,runtime_pct,runs,runtime_max") },
		  { "Most real-time runtime", "{comm}, {runtime_pct} of one CPU", "runtime" } },
	} },
	{ "wakeups", "Wakeup latency of real-time tasks", {
		{ "Longest wakeup latency by task", CHART_PEAKS, QUANTITY_NS, "latency_max", { "comm" },
		  "tasks" },
	}, {
		{ "Longest wakeup latencies", { WORST("cpu,class,prio,pid,comm", "latency") },
		  { "Longest wakeup latency", "{comm} ({pid}) on CPU {cpu}", "duration" } },
		{ "Wakeup latency by task", { TOTAL("comm", "latency_max,latency_mean,wakeups") } },
	} },
	{ "freq", "CPU frequency", {
		{ "Mean frequency by CPU", CHART_MEANS, QUANTITY_KHZ, "freq_khz", { "cpu" }, "CPUs",
		  .weight = "residency" },
		{ "Frequency residency", CHART_SHARES, QUANTITY_NS, "residency", { "freq_khz" },
		  "frequencies", .per_cpu = true },
	}, {
		{ "Frequency by CPU, in the time for which it is known",
		  { TOTAL("cpu", "mean_khz,transitions,residency,residency_pct"), .sort = "cpu",
		    .where = known_frequency, .where_count = COUNT_OF(known_frequency) },
		  { "Lowest mean frequency", "CPU {cpu}, known for {residency_pct} of the time",
		    "mean_khz", QUANTITY_KHZ, .lowest = true } },
	} },
	{ "io", "Block I/O", {
		{ "Block I/O issued", CHART_STACK, QUANTITY_BYTES, "bytes", { "dev", "op" },
		  "kinds of request" },
		{ "Longest block request", CHART_PEAKS, QUANTITY_NS, "service_max", { "dev", "op" },
		  "kinds of request" },
	}, {
		{ "Longest block requests", { WORST("dev,op,pid,comm", "service") },
		  { "Longest block request", "{op} on {dev}, by {comm}", "duration" }, .chart = 1 },
		{ "Block I/O by device", { TOTAL("dev,op", NULL) } },
	} },
	{ "contention", "Kernel lock contention", {
		{ "Contention by type of lock", CHART_STACK, QUANTITY_NS, "wait", { "type" }, "types" },
	}, {
		{ "Longest contended waits", { WORST("type,lock,cpu,pid,comm", "wait") },
		  { "Longest contended wait", "{comm} ({pid}) on {type} {lock}", "duration" } },
		{ "Contention by type of lock", { TOTAL("type", "wait,waits,wait_max") } },
	} },
	{ "spans", "Spans", {
		{ "Time in spans, less those inside them", CHART_STACK, QUANTITY_NS, "self", { "name" },
		  "spans" },
	}, {
		{ "Longest spans", { WORST("name,cpu,pid,comm", "span") },
		  { "Longest span", "{name}, in {comm} ({pid})", "duration" } },
		{ "Spans by name", { TOTAL("name", "span,self,calls,span_mean,span_max") } },
	} },
	{ "counts", "Events", {
		{ "Events by name", CHART_STACK, QUANTITY_COUNT, "count", { "event" }, "events" },
	}, {
		{ "Events by name", { TOTAL("event", NULL) } },
	} },
	{ NULL },
};
/* clang-format on */

size_t column_index(const struct column *columns, size_t count, const char *name)
{
	size_t index = 0;

	while (index < count && !text_equal(columns[index].name, name))
		index++;
	assert(index < count);
	return index;
}
