/* All that goes to standard error: errors, warnings and the progress bar. */
#include <stdio.h>
#include <unistd.h>

#include "analyzer/cli/command.h"
#include "util/clock.h"
#include "util/text.h"

#define BAR_WIDTH 30
#define BAR_DELAY NS_PER_S
#define BAR_PERIOD (100 * NS_PER_MS)

/*
 * A pass may have to be repeated, which shows only at its end. So each fills only this share of the
 * rest of the bar.
 */
#define PASS_SHARE 0.9

/* There is one terminal, and only the main thread writes to it. */
static struct {
	bool is_wanted;
	int width; /* of what is shown */
	int64_t next_draw;
	unsigned int pass; /* counted from 1 */
	uint64_t done, total;
	double before, filled; /* the share of the bar that earlier passes took, and all so far */
} bar;

/* Gives the share of the current pass that is done. */
static double note_progress(uint64_t done, uint64_t total)
{
	if (!bar.pass) {
		bar.is_wanted = isatty(STDERR_FILENO);
		bar.next_draw = clock_now(CLOCK_MONOTONIC_COARSE) + BAR_DELAY;
	}
	if (!bar.pass || done < bar.done || total != bar.total) {
		bar.pass++;
		bar.before = bar.filled;
	}
	bar.done = done;
	bar.total = total;
	return total ? (double)MIN(done, total) / (double)total : 0;
}

static void draw_bar(double share, bool names_pass)
{
	char filled[BAR_WIDTH + 1] = "";

	if (!bar.is_wanted || !bar.total || clock_now(CLOCK_MONOTONIC_COARSE) < bar.next_draw)
		return;
	memset(filled, '#', (size_t)(share * BAR_WIDTH));
	bar.width = fprintf(stderr, "\r[%-*s] %3d%%", BAR_WIDTH, filled, (int)(100 * share));
	if (names_pass)
		bar.width += fprintf(stderr, ", pass %u", bar.pass);
	bar.next_draw = clock_now(CLOCK_MONOTONIC_COARSE) + BAR_PERIOD;
}

void progress_show(uint64_t done, uint64_t total)
{
	double share = note_progress(done, total);

	bar.filled = bar.before + (1 - bar.before) * PASS_SHARE * share;
	draw_bar(bar.filled, bar.pass > 1);
}

void progress_show_each(uint64_t done, uint64_t total)
{
	draw_bar(note_progress(done, total), true);
}

void progress_clear(void)
{
	if (bar.width > 0)
		fprintf(stderr, "\r%*s\r", bar.width, "");
	bar.width = 0;
}

static PRINTF_LIKE(1, 2) void print_line(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	SCOPED(free) char *raw = xvasprintf(format, arguments);
	va_end(arguments);

	SCOPED(free) char *escaped = text_escaped(raw);

	progress_clear();
	fprintf(stderr, "ftally: %s\n", escaped);
}

void print_failure(const struct error *error)
{
	print_line("%s", error->message);
}

void print_warning(const char *trace, const char *warning)
{
	if (trace)
		print_line("warning: '%s': %s", trace, warning);
	else
		print_line("warning: %s", warning);
}

void print_warnings(const char *trace, const struct notes *warnings)
{
	progress_clear();
	VECTOR_EACH(warning, warnings)
		print_warning(trace, *warning);
}

void print_run_warnings(const char *trace, const struct results *results)
{
	print_warnings(trace, &results->recording->warnings);
	print_warnings(trace, &results->warnings);
}
