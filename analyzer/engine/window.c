#include "analyzer/engine/window.h"

#include "analyzer/tally/tally.h"

struct survey {
	struct reader *reader;
	const struct findings *found;
	const struct settings *settings;
	const struct bounds *bounds;
	struct moment *sought;
	int64_t interval;
};

static struct error *survey_read(struct survey *survey, event_mask wanted,
				 struct error *(*consume)(void *, const struct event *, size_t))
{
	return reader_read(survey->reader,
			   &(struct request){
				   .wanted = wanted,
				   .needles = { survey->sought ? survey->sought->marker : NULL },
				   .threads = survey->settings->threads,
				   .context = survey,
				   .consume = consume,
				   .progress = survey->settings->progress,
			   });
}

/* With the whole recording as the window, too many buckets show long before its end. */
static struct error *watch_buckets(void *context, const struct event *events, size_t count)
{
	const struct survey *survey = context;

	return count ? buckets_check(survey->found->first, events[count - 1].time, survey->interval)
		     : NULL;
}

static struct error *watch_for_marker(void *context, const struct event *events, size_t count)
{
	struct survey *survey = context;
	const struct bounds *bounds = survey->bounds;
	bool follows = survey->sought == &bounds->to && bounds->from.type != MOMENT_UNSET;

	for (const struct event *event = events; event < events + count; event++) {
		if (event->type != EVENT_MARKER ||
		    (follows && event->time <= bounds_start(bounds, survey->found)))
			continue;
		survey->sought->type = MOMENT_CLOCK;
		survey->sought->ns = event->time;
		return error_new("the search is over");
	}
	return NULL;
}

static struct error *find_marker(struct survey *survey, struct moment *moment, const char *flag)
{
	if (moment->type != MOMENT_MARKER)
		return NULL;
	survey->sought = moment;

	SCOPED(error)
	struct error *error = survey_read(survey, EVENT_BIT(MARKER), watch_for_marker);

	if (moment->type != MOMENT_MARKER)
		return NULL;
	return error ? TAKE(error)
		     : error_new("%s: no marker%s contains '%s'", flag,
				 moment == &survey->bounds->to && survey->bounds->from.type
					 ? " after --from"
					 : "",
				 moment->marker);
}

static void count_from_last(struct moment *moment, const struct findings *found)
{
	if (moment->type == MOMENT_BEFORE_LAST) {
		moment->type = MOMENT_CLOCK;
		moment->ns = found->last - moment->ns;
	}
}

struct error *bounds_find(struct bounds *bounds, struct reader *reader,
			  const struct recording *recording, const struct settings *settings,
			  int64_t interval)
{
	const struct findings *found = &recording->found;
	struct survey survey = { reader, found, settings, bounds };
	bool is_short = interval && interval < SHORT_INTERVAL;
	bool is_whole = !settings->from.type && !settings->to.type;
	int64_t last = INT64_MAX;

	*bounds = (struct bounds){ settings->from, settings->to };
	if ((is_short && !bounds->to.type) || bounds->from.type == MOMENT_BEFORE_LAST ||
	    bounds->to.type == MOMENT_BEFORE_LAST) {
		survey.interval = is_whole ? interval : 0;
		TRY(survey_read(&survey, is_whole ? EVENT_BIT(RECORD) : 0, watch_buckets));
		count_from_last(&bounds->from, found);
		count_from_last(&bounds->to, found);
		last = found->last;
	}
	TRY(find_marker(&survey, &bounds->from, "--from"));
	TRY(find_marker(&survey, &bounds->to, "--to"));
	if (last == INT64_MAX)
		return NULL;
	return buckets_check(bounds_start(bounds, found), MIN(bounds_end(bounds, found), last),
			     interval);
}

static int64_t clock_time(const struct moment *moment, const struct findings *found)
{
	return moment->ns + (moment->type == MOMENT_AFTER_FIRST ? found->first : 0);
}

int64_t bounds_start(const struct bounds *bounds, const struct findings *found)
{
	return MIN(MAX(clock_time(&bounds->from, found), found->first), TIME_MAX);
}

int64_t bounds_end(const struct bounds *bounds, const struct findings *found)
{
	return bounds->to.type ? MAX(clock_time(&bounds->to, found), found->first) : INT64_MAX;
}

static struct error *check_inside(const struct moment *moment, const struct findings *found,
				  const char *flag)
{
	int64_t time = clock_time(moment, found);
	/* Tools print the first and the last record's time rounded to a microsecond. */
	bool is_printed = moment->type == MOMENT_CLOCK && time % NS_PER_US == 0;
	int64_t slack = is_printed ? NS_PER_US - 1 : 0;

	if (!moment->type || (time >= found->first - slack && time <= found->last + slack))
		return NULL;
	return error_new("%s %s is outside the recording, which runs for %s from %s to %s", flag,
			 moment->typed, duration_text(found->last - found->first).at,
			 seconds_text(found->first).at, seconds_text(found->last).at);
}

struct error *bounds_check(const struct bounds *bounds, const struct findings *found)
{
	int64_t start = bounds_start(bounds, found), end = bounds_end(bounds, found);

	TRY(check_inside(&bounds->from, found, "--from"));
	TRY(check_inside(&bounds->to, found, "--to"));
	if (start > found->last || (bounds->from.type && start >= end))
		return error_new("--from is at %s, which is not before the window's end at %s",
				 seconds_text(start).at, seconds_text(MIN(end, found->last)).at);
	return NULL;
}
