/* All that goes to standard error: errors, warnings and the progress bar. */
#include <stdio.h>
#include <unistd.h>

#include "analyzer/cli/command.h"
#include "util/clock.h"
#include "util/text.h"
#include "util/uint128.h"

#define BAR_WIDTH 30
#define BAR_DELAY NS_PER_S
#define BAR_PERIOD (100 * NS_PER_MS)

/* There is one terminal, and only the main thread writes to it. */
static struct {
	bool started, is_wanted, is_shown;
	int64_t next_draw;
} bar;

void progress_show(uint64_t done, uint64_t total)
{
	if (!bar.started) {
		bar.started = true;
		bar.is_wanted = isatty(STDERR_FILENO);
		bar.next_draw = clock_now(CLOCK_MONOTONIC_COARSE) + BAR_DELAY;
	}
	if (!bar.is_wanted || !total || total > INT64_MAX ||
	    clock_now(CLOCK_MONOTONIC_COARSE) < bar.next_draw)
		return;

	int percent = (int)uint128_ratio(uint128_multiply(MIN(done, total), 100), total);
	char filled[BAR_WIDTH + 1] = "";

	memset(filled, '#', percent * BAR_WIDTH / 100);
	fprintf(stderr, "\r[%-*s] %3d%%", BAR_WIDTH, filled, percent);
	bar.is_shown = true;
	bar.next_draw = clock_now(CLOCK_MONOTONIC_COARSE) + BAR_PERIOD;
}

void progress_clear(void)
{
	if (bar.is_shown)
		fprintf(stderr, "\r%*s\r", BAR_WIDTH + 7, "");
	bar.is_shown = false;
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
