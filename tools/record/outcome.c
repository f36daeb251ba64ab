#include "tools/record/outcome.h"

#include <stdio.h>

#include "tools/record/say.h"
#include "util/number.h"

void say_written(const struct image *image, const char *name, int64_t length)
{
	unsigned long long records = 0, kib = (image->file.size + 1023) / 1024;

	VECTOR_EACH(stream, &image->past->drain->streams)
		records += stream->records;
	if (image->past->length)
		say("wrote the last %s to %s (%llu KiB)", duration_text(length).at, name, kib);
	else
		say("wrote %llu record%s over %s to %s (%llu KiB)", records, plural(records),
		    duration_text(length).at, name, kib);
}

bool say_losses(const struct drain *drain)
{
	unsigned long long lost = 0;
	SCOPED(free) struct text cpus = {};

	VECTOR_EACH(stream, &drain->streams) {
		lost += stream->lost;
		if (stream->lost)
			text_list(&cpus, "%llu%s on CPU %u", (unsigned long long)stream->lost,
				  stream->is_top_level ? " markers" : "", stream->cpu);
	}
	if (lost)
		say("warning: lost %llu event%s (%s); --buffer %llu should hold them", lost,
		    plural(lost), cpus.at, (unsigned long long)drain_advised_kb(drain));
	return lost;
}

static struct error *explain(const struct hit *hit, struct image *image, struct text *text)
{
	SCOPED(trace) struct trace *trace = NULL;

	TRY(image_open(image, &hit->trigger->choice.settings, &trace));
	return hit_explain(hit, trace, text);
}

void say_stop(const struct hit *hit, struct image *image, const char *path)
{
	const struct trigger *trigger = hit->trigger;
	SCOPED(free) struct text text = {};

	if (trigger->kind == ON_STALL) {
		say("stopped on '%s':", trigger->text);
		if (!say_error(error_wrap(explain(hit, image, &text), "cannot explain the stop")))
			fputs(text.at, stderr);
	} else if (trigger->kind == ON_MARKER) {
		say("stopped on a marker with '%s' at %s s", trigger->marker,
		    seconds_text(hit->time).at);
	} else {
		say("stopped, as a program turned tracing_on off shortly before %s s",
		    seconds_text(hit->time).at);
	}
	if (path)
		say("look closer with: ftally explain %s%s%s", path,
		    trigger->kind == ON_STALL ? " --of " : "", trigger->words.command ?: "");
}

static bool could_have_stopped(const struct trigger *trigger, const struct past *past)
{
	bool is_loop = trigger_watches_loops(trigger);

	if (past->shortest &&
	    past->shortest <= 4 * trigger->longest_deadline + trigger_threshold(trigger)) {
		say("warning: no stop on '%s', but --max-size left too little of the past to hold such a stall",
		    trigger->text);
		return false;
	}
	if (trigger->has_late_exit)
		say("note: a loop's last cycle took longer than its deadline; it counts as no miss, as its thread then exited");
	if (trigger->seen) {
		say("no stop on '%s': the longest of %llu was %s", trigger->text,
		    (unsigned long long)trigger->seen, duration_text(trigger->longest).at);
		return true;
	}
	if (is_loop || (trigger_threshold(trigger) &&
			(trigger->choice.where.count || trigger->choice.table->stall->is_span))) {
		say("warning: no stop on '%s', but nothing matched it at any length%s",
		    trigger->text,
		    is_loop && !trigger->choice.settings.all_tasks
			    ? "; without --all, only real-time threads count"
			    : "");
		return false;
	}
	say("no stop on '%s'", trigger->text);
	return true;
}

bool say_no_stop(const struct wishes *wishes, const struct past *past)
{
	bool could = true;

	VECTOR_EACH(trigger, &wishes->triggers)
		could &= could_have_stopped(*trigger, past);
	return could;
}
