#include "analyzer/diff/part_words.h"

#include "analyzer/explain/piece_words.h"
#include "analyzer/machine/throttles.h"
#include "formats/events/stack.h"

/* One enormous name must not swamp a sentence. */
#define NAME_MAX_BYTES 200

void word_pattern(const char *pattern, const char *name, struct text *text)
{
	const char *slot = strstr(pattern, "{}");

	text_printf(text, "%.*s%.*s%s%s", (int)(slot - pattern), pattern, NAME_MAX_BYTES, name,
		    strlen(name) > NAME_MAX_BYTES ? "..." : "", slot + 2);
}

/* Adds one more phrase to a list of them. Nothing is added without a NAME. */
static void add_phrase(struct text *text, const char *pattern, const char *name)
{
	if (!name)
		return;
	text_printf(text, "%s", text->count ? ", " : "");
	word_pattern(pattern, name, text);
}

static const char *key_of(const struct named_part *named, enum part_key key)
{
	const char *value = named->keys & KEY_BIT(key) ? named->part.keys[key] : NULL;

	return value && !text_equal(value, PART_REST) ? value : NULL;
}

static bool key_is(const struct named_part *named, enum part_key key, const char *value)
{
	return text_equal(key_of(named, key) ?: "", value);
}

static enum cause cause_of(const struct named_part *named)
{
	enum cause cause = 0;

	while (cause < CAUSE_UNKNOWN && !key_is(named, PART_CAUSE, cause_names[cause]))
		cause++;
	return cause;
}

static void word_cause(const struct named_part *named, struct text *text)
{
	const char *culprit = key_of(named, PART_CULPRIT), *detail = key_of(named, PART_DETAIL);
	struct piece piece = { .culprit.comm = culprit };

	switch (cause_of(named)) {
	case CAUSE_RUNNING:
		text_printf(text, key_is(named, PART_DETAIL, DETAIL_SPIN) ? "spinning for a lock"
									  : "running");
		/* It may be the stalled thread, or one that it waited for. */
		if (culprit && !(named->keys & KEY_BIT(PART_WAITED_FOR)))
			word_pattern(" in the thread {}", culprit, text);
		else if (!(named->keys & KEY_BIT(PART_WAITED_FOR)))
			text_printf(text, ", itself or in threads that it waited for");
		break;
	case CAUSE_PREEMPTED:
		word_pattern(key_is(named, PART_DETAIL, DETAIL_UNFAIR)
				     ? "kept off its CPU, likely by throttling, while {} ran"
			     : culprit && named->mostly & KEY_BIT(PART_CULPRIT)
				     ? "preempted, mostly by {}"
				     : "preempted by {}",
			     culprit ?: "other tasks", text);
		break;
	case CAUSE_IRQ:
		word_pattern(culprit ? "held up by the interrupt '{}'" : "held up by {}",
			     culprit ?: "interrupts", text);
		break;
	case CAUSE_IDLE:
		text_printf(text, "due to run while its CPU was idle");
		break;
	case CAUSE_TIMER:
		text_printf(text, key_is(named, PART_DETAIL, DETAIL_IMPOSED)
					  ? "kept waiting by the kernel on a timer"
					  : "asleep on a timer");
		break;
	case CAUSE_IO:
		text_printf(text, "waiting for %s", culprit ? "I/O of " : "");
		word_device(&piece, text);
		break;
	case CAUSE_THROTTLED:
		for (size_t limit = 0; limit < LIMITS; limit++) {
			if (limit_names[limit] && key_is(named, PART_CULPRIT, limit_names[limit]))
				piece.culprit.comm = limit_names[limit];
		}
		word_limit(&piece, text);
		break;
	case CAUSE_UNKNOWN:
		text_printf(text, key_of(named, PART_WAITED_FOR) ? "delayed by an unknown cause"
								 : "with an unknown cause");
		if (detail)
			word_pattern(" ({})", detail, text);
		break;
	}
}

static const char *function_of(const struct named_part *named)
{
	const char *symbol = key_of(named, PART_SYMBOL);

	return symbol && !frame_is_address(stack_whole(symbol)) ? symbol : NULL;
}

/* Adds "in NAME", with SUFFIX, for the key that NAME stands for. */
static void add_place(const struct named_part *named, enum part_key key, const char *name,
		      const char *suffix, struct text *text)
{
	/* Say "mostly" if this key or an earlier one holds for only most of it, but only once. */
	bool is_mostly =
		named->mostly & (KEY_BIT(key + 1) - 1) && !strstr(text->at ?: "", "mostly");

	add_phrase(text, is_mostly ? "mostly in {}" : "in {}", name);
	text_printf(text, "%s", name ? suffix : "");
}

static void word_activity(const struct named_part *named, struct text *text)
{
	static const char *const phrases[][2] = { { "user", "user code" },
						  { "page fault", "page faults" },
						  { "reclaim", "direct reclaim" },
						  { "compaction", "memory compaction" } };
	const char *activity = key_of(named, PART_ACTIVITY);

	for (size_t i = 0; activity && i < COUNT_OF(phrases); i++) {
		if (text_equal(activity, phrases[i][0])) {
			add_place(named, PART_ACTIVITY, phrases[i][1], "", text);
			return;
		}
	}
	if (activity && !frame_is_address(stack_whole(activity)))
		add_place(named, PART_ACTIVITY, activity, "()", text);
}

/* Whether the cause needs a "mostly" before it. "Preempted, mostly by" has its own. */
static bool is_mostly_cause(const struct named_part *named)
{
	for (enum part_key key = PART_CULPRIT; key <= PART_DETAIL; key++) {
		if (named->mostly & KEY_BIT(key) && key_of(named, key))
			return key != PART_CULPRIT || cause_of(named) != CAUSE_PREEMPTED;
	}
	return false;
}

void word_part(const struct subject_change *subject, const struct named_part *named,
	       struct text *text)
{
	SCOPED(free) struct text words = { 0 };
	const char *span = key_of(named, PART_SPAN), *waited_for = key_of(named, PART_WAITED_FOR);
	bool is_cpu_time = text_equal(subject->kind.name, CPU_TIME_SPLIT);

	if (span != subject->name || subject->kind.is_per_second)
		add_phrase(&words, "in {}", span);
	else if (part_tells_something(subject, &named->part, KEY_BIT(PART_SPAN)))
		add_phrase(&words, "in {} itself", span);
	if (!is_cpu_time && key_of(named, PART_CAUSE)) {
		add_phrase(&words, "{}", is_mostly_cause(named) ? "mostly " : "");
		if (waited_for)
			word_pattern("waiting for {}, which was ", waited_for, &words);
		word_cause(named, &words);
	} else if (!is_cpu_time) {
		add_phrase(&words, "because of {}", key_of(named, PART_CULPRIT));
	}
	/* A thread that is preempted was usually in user code, so that is not worth saying. */
	if (!key_is(named, PART_ACTIVITY, "user") ||
	    (!function_of(named) &&
	     (!key_of(named, PART_CAUSE) || cause_of(named) == CAUSE_RUNNING)))
		word_activity(named, &words);
	/* The function in which an idle worker thread waits for work is of no interest. */
	if (!waited_for || key_of(named, PART_ACTIVITY) || cause_of(named) <= CAUSE_PREEMPTED)
		add_place(named, PART_SYMBOL, function_of(named), "", &words);
	add_phrase(&words, "under {}", key_of(named, PART_CALLCHAIN));
	add_phrase(&words, "on the thread {}", waited_for ? NULL : key_of(named, PART_COMM));
	add_phrase(&words, "in the cgroup {}", key_of(named, PART_CGROUP));
	if (part_is_rest(&named->part))
		add_phrase(&words, "{}", "in many small parts");
	text_printf(text, "%s", words.count ? words.at : "where the recordings name nothing");
}

const char *part_advice(const struct subject_change *subject, const struct named_part *named)
{
	for (enum blind_spot spot = BLIND_NOWHERE + 1; spot < BLIND_SPOTS; spot++) {
		if (key_is(named, PART_DETAIL, blind_spot_brief(spot)))
			return blind_spot_advice(spot);
	}
	if (key_is(named, PART_CAUSE, cause_names[CAUSE_THROTTLED]) && !key_of(named, PART_CULPRIT))
		return "The recordings do not name the limit; for a normal task it is mostly a cgroup's cpu.max.";
	if (key_is(named, PART_CAUSE, cause_names[CAUSE_UNKNOWN]))
		return "To see more causes, record with 'ftally-record', which takes wakings, interrupts and timers.";
	if ((!key_is(named, PART_CAUSE, cause_names[CAUSE_RUNNING]) &&
	     !text_equal(subject->kind.name, CPU_TIME_SPLIT)) ||
	    key_is(named, PART_DETAIL, DETAIL_SPIN))
		return NULL;
	VECTOR_EACH(part, &subject->parts) {
		if (part->keys[PART_ACTIVITY] || part->keys[PART_SYMBOL])
			return NULL;
	}
	return "To see what code ran, record with 'ftally-record --for code', or take CPU samples with perf.";
}
