#include "analyzer/engine/window.h"

#include "analyzer/tally/tally.h"
#include "util/date.h"

struct search {
	struct reader *reader;
	const struct pass_summary *found;
	const struct settings *settings;
	const struct bounds *bounds;
	struct moment *sought;
	int64_t interval;
	bool is_done;
};

static struct error *search_read(struct search *search, struct type_set wanted,
				 struct error *(*consume)(void *, const struct event *, size_t))
{
	return reader_read(search->reader,
			   &(struct request){
				   .wanted = wanted,
				   .needles = { search->sought ? search->sought->marker : NULL },
				   .threads = search->settings->threads,
				   .context = search,
				   .consume = consume,
				   .is_done = &search->is_done,
				   .progress = search->settings->progress,
			   });
}

/* With the whole recording as the window, too many buckets show long before its end. */
static struct error *watch_buckets(void *context, const struct event *events, size_t count)
{
	const struct search *search = context;

	return count ? buckets_check(search->found->first, events[count - 1].time, search->interval)
		     : NULL;
}

static struct error *watch_for_marker(void *context, const struct event *events, size_t count)
{
	struct search *search = context;
	const struct bounds *bounds = search->bounds;
	bool follows = search->sought == &bounds->to && bounds->from.type != MOMENT_UNSET;

	for (const struct event *event = events; event < events + count; event++) {
		if (event->type != EVENT_MARKER ||
		    (follows && event->time <= bounds_start(bounds, search->found)))
			continue;
		search->sought->type = MOMENT_CLOCK;
		search->sought->ns = event->time;
		search->is_done = true;
		break;
	}
	return NULL;
}

static struct error *find_marker(struct search *search, struct moment *moment, const char *flag)
{
	if (moment->type != MOMENT_MARKER)
		return NULL;
	search->sought = moment;
	search->is_done = false;
	TRY(search_read(search, type_set_of(EVENT_MARKER), watch_for_marker));
	if (search->is_done)
		return NULL;
	return error_new(
		"%s: no marker%s contains '%s'", flag,
		moment == &search->bounds->to && search->bounds->from.type ? " after --from" : "",
		moment->marker);
}

static void count_from_last(struct moment *moment, int64_t last)
{
	if (moment->type == MOMENT_BEFORE_LAST) {
		moment->type = MOMENT_CLOCK;
		moment->ns = last - moment->ns;
	}
}

static const char cutting_edge[] = "of the export";

/* A cutting's window stands for its first and its last record. */
static void keep_to_cutting(struct bounds *bounds, const struct cutting *cutting)
{
	struct moment *moments[] = { &bounds->from, &bounds->to };

	bounds->cutting = *cutting;
	for (size_t i = 0; cutting->end && i < COUNT_OF(moments); i++) {
		struct moment *moment = moments[i];

		count_from_last(moment, cutting->end);
		if (moment->type == MOMENT_AFTER_FIRST)
			*moment = (struct moment){ MOMENT_CLOCK, cutting->start + moment->ns,
						   .typed = moment->typed };
		else if (!moment->type)
			*moment = (struct moment){ MOMENT_CLOCK, i ? cutting->end : cutting->start,
						   .typed = cutting_edge };
	}
}

static struct error *stop_at_once(void *context, const struct event *events UNUSED, size_t count)
{
	((struct search *)context)->is_done = count;
	return NULL;
}

static struct error *find_date(struct search *search, const struct recording *recording,
			       struct moment *moment, const char *flag)
{
	if (moment->type != MOMENT_DATE)
		return NULL;
	search->is_done = false;
	if (!recording->dates.count)
		TRY(search_read(search, type_set_of(EVENT_RECORD), stop_at_once));
	search->is_done = false;
	TRY(error_wrap(check_has_dates(recording), "%s %s", flag, moment->typed));
	moment->dates = recording_dates(recording);
	moment->type = MOMENT_CLOCK;
	moment->ns = MAX(MIN(time_of_date(recording_dates(recording), moment->ns), TIME_MAX), -1);
	return NULL;
}

struct error *check_has_dates(const struct recording *recording)
{
	if (recording_dates(recording))
		return NULL;
	return error_new(
		"the recording does not tie its clock to the date; those of ftally-record, "
		"'trace-cmd record --date', 'perf record -k', Perfetto and LTTng do");
}

struct error *bounds_find(struct bounds *bounds, struct reader *reader,
			  const struct recording *recording, const struct settings *settings,
			  int64_t interval)
{
	const struct pass_summary *found = &recording->found;
	struct search search = { reader, found, settings, bounds };
	bool is_short = interval && interval < SHORT_INTERVAL;
	bool is_whole = !settings->from.type && !settings->to.type;
	int64_t last = INT64_MAX;

	*bounds = (struct bounds){ settings->from, settings->to };
	TRY(find_date(&search, recording, &bounds->from, "--from"));
	TRY(find_date(&search, recording, &bounds->to, "--to"));
	keep_to_cutting(bounds, &recording->cutting);
	if ((is_short && !bounds->to.type) || bounds->from.type == MOMENT_BEFORE_LAST ||
	    bounds->to.type == MOMENT_BEFORE_LAST) {
		search.interval = is_whole ? interval : 0;
		TRY(search_read(&search, type_set_of(is_whole ? EVENT_RECORD : EVENT_GAP),
				watch_buckets));
		count_from_last(&bounds->from, found->last);
		count_from_last(&bounds->to, found->last);
		last = found->last;
	}
	TRY(find_marker(&search, &bounds->from, "--from"));
	TRY(find_marker(&search, &bounds->to, "--to"));
	if (last == INT64_MAX)
		return NULL;
	return buckets_check(bounds_start(bounds, found), MIN(bounds_end(bounds, found), last),
			     interval);
}

static int64_t clock_time(const struct moment *moment, const struct pass_summary *found)
{
	return moment->ns + (moment->type == MOMENT_AFTER_FIRST ? found->first : 0);
}

int64_t bounds_start(const struct bounds *bounds, const struct pass_summary *found)
{
	return MIN(MAX(clock_time(&bounds->from, found), found->first), TIME_MAX);
}

int64_t bounds_end(const struct bounds *bounds, const struct pass_summary *found)
{
	if (bounds->to.type == MOMENT_AFTER_START)
		return bounds_start(bounds, found) + bounds->to.ns;
	return bounds->to.type ? MAX(clock_time(&bounds->to, found), found->first) : INT64_MAX;
}

static int64_t last_time(const struct bounds *bounds, const struct pass_summary *found)
{
	return bounds->cutting.end ?: found->last;
}

static struct error *check_inside(const struct bounds *bounds, const struct moment *moment,
				  const struct pass_summary *found, const char *flag)
{
	int64_t first = bounds->cutting.end ? bounds->cutting.whole_from : found->first;
	int64_t time = clock_time(moment, found), last = last_time(bounds, found);
	/* Tools print the first and the last record's time rounded to a microsecond. */
	bool is_printed = moment->type == MOMENT_CLOCK && time % NS_PER_US == 0;
	int64_t slack = is_printed ? NS_PER_US - 1 : 0;

	if (!moment->type || (time >= first - slack && time <= last + slack))
		return NULL;
	if (moment->dates)
		return error_new("%s %s is outside the recording, which runs from %s to %s", flag,
				 moment->typed, date_text(date_of_time(moment->dates, first)).at,
				 date_text(date_of_time(moment->dates, last)).at);
	return error_new("%s %s is outside the recording, which runs for %s from %s to %s", flag,
			 moment->typed, duration_text(last - first).at, seconds_text(first).at,
			 seconds_text(last).at);
}

/* A window that is shorter than the user asked for would make its sums look low. */
static struct error *check_length(const struct bounds *bounds, const struct pass_summary *found)
{
	int64_t start = bounds_start(bounds, found);

	if (bounds_end(bounds, found) <= last_time(bounds, found))
		return NULL;
	return error_new(
		"--length %s passes the recording's end, which is %s after the window's start at %s",
		bounds->to.typed, duration_text(MAX(last_time(bounds, found) - start, 0)).at,
		seconds_text(start).at);
}

struct error *bounds_check(const struct bounds *bounds, const struct pass_summary *found)
{
	int64_t start = bounds_start(bounds, found), end = bounds_end(bounds, found);

	TRY(check_inside(bounds, &bounds->from, found, "--from"));
	TRY(bounds->to.type == MOMENT_AFTER_START
		    ? check_length(bounds, found)
		    : check_inside(bounds, &bounds->to, found, "--to"));
	if (start > found->last || (bounds->from.type && start >= end))
		return error_new("%s at %s, which is not before the window's end at %s",
				 bounds->from.typed == cutting_edge ? "the export starts"
								    : "--from is",
				 seconds_text(start).at, seconds_text(MIN(end, found->last)).at);
	return NULL;
}
