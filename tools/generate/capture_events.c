/* Prints the part of tools/capture.sh that lists the tables and their events. */
#include <stdio.h>

#include "analyzer/tables/registry.h"
#include "tools/record/table_events.h"

#define LINE_WIDTH 90

static bool is_repeat(const struct subscribed_events *events, const struct subscribed_event *event)
{
	for (const struct subscribed_event *earlier = events->at; earlier < event; earlier++) {
		if (earlier->tracepoint == event->tracepoint &&
		    earlier->is_optional <= event->is_optional)
			return true;
	}
	return false;
}

static void print_case(const struct analysis *table, bool aids)
{
	SCOPED(free) struct subscribed_events events = table_events(table);
	int column = 0;

	VECTOR_EACH(event, &events) {
		const struct tracepoint *tracepoint = event->tracepoint;

		if (event->is_optional != aids || !tracepoint_can_be_enabled(tracepoint) ||
		    is_repeat(&events, event))
			continue;
		if (!column)
			column = 8 + printf("\t%s) echo", table->name);
		if (column + strlen(tracepoint->system) + strlen(tracepoint->name) > LINE_WIDTH) {
			printf(" \\\n\t\t");
			column = 16;
		} else {
			putchar(' ');
		}
		column += 1 + printf("%s:%s%s", tracepoint->system, tracepoint->name,
				     !aids && tracepoint->traits & TRACEPOINT_RARE ? "!" : "");
	}
	if (column)
		puts(" ;;");
}

static void print_function(const char *comment, const char *name, bool aids)
{
	printf("\n# %s\n%s() {\n\tcase $1 in\n", comment, name);
	for (const struct analysis *const *table = analyses; *table; table++)
		print_case(*table, aids);
	puts("\tesac\n}");
}

static void print_probes(void)
{
	puts("\n# The function whose calls are recorded along with it, as for --probe.");
	puts("probes_of() {\n\tcase $1 in");
	for (const struct analysis *const *table = analyses; *table; table++) {
		if (table_probe(*table))
			printf("\t%s) echo %s ;;\n", (*table)->name, table_probe(*table));
	}
	puts("\tesac\n}");
}

static void print_marker_tables(void)
{
	const char *separator = "";

	printf("# Those that use the markers which programs write.\nMARKER_TABLES='");
	for (const struct analysis *const *table = analyses; *table; table++) {
		SCOPED(free) struct subscribed_events events = table_events(*table);

		if (!subscribes_to(&events, SPAN_MARKERS) &&
		    !subscribes_to(&events, COUNTER_MARKERS))
			continue;
		printf("%s%s", separator, (*table)->name);
		separator = " ";
	}
	puts("'");
}

int main(void)
{
	printf("TABLES='");
	for (const struct analysis *const *table = analyses; *table; table++)
		printf("%s%s", table == analyses ? "" : " ", (*table)->name);
	puts("'");
	puts("EXPLAIN_TABLES=" EXPLAIN_TABLES);
	print_marker_tables();
	print_function(
		"What a table is made from. An event that ends in ! is missing from many kernels.",
		"events_of", false);
	print_function("What refines it, such as task names and frequencies.", "helpers_of", true);
	print_probes();
	return ferror(stdout);
}
