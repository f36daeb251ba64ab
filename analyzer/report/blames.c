#include "analyzer/report/blames.h"

#include "analyzer/explain/piece_words.h"

/* word_piece() leaves out the thread's name, which a bar shows nowhere else. */
static void word_blame(const struct piece *piece, struct text *text)
{
	const struct sched_task *culprit = &piece->culprit;
	const char *name = culprit->comm ?: "a thread";

	if (piece->cause == CAUSE_RUNNING)
		text_printf(text, "%s (%d) running", name, (int)culprit->pid);
	else if (piece->cause == CAUSE_TIMER)
		text_printf(text, "%s (%d) asleep on a timer", name, (int)culprit->pid);
	else if (piece->cause == CAUSE_PREEMPTED && culprit->pid != PID_UNKNOWN)
		text_printf(text, "preempted by %s (%d)", name, (int)culprit->pid);
	else if (piece->cause == CAUSE_IRQ && culprit->comm)
		text_printf(text, "the interrupt %s", name);
	else if (piece->cause == CAUSE_UNKNOWN)
		text_printf(text, "unknown");
	else
		word_piece(piece, text);
}

char *blame_share_text(const struct piece *piece, int64_t time, int64_t total)
{
	struct text text = { 0 };

	text_printf(&text, "%.0f%% ", 100.0 * (double)time / (double)total);
	word_blame(piece, &text);
	return text.at;
}

struct blames blames_of(const struct shares *culprits)
{
	size_t named = culprits->count <= STALL_BLAMES ? culprits->count : STALL_BLAMES - 1;
	struct blames blames = { .total = shares_time(culprits) };
	int64_t rest = blames.total;

	for (const struct share *share = culprits->at; blames.count < named; share++) {
		const struct piece *piece = &share->piece;
		const char *task = piece->culprit.pid != PID_UNKNOWN ? piece->culprit.comm : NULL;
		struct text text = { 0 };

		/* A task that is a culprit in two ways has its own colour only the first time. */
		VECTOR_EACH(earlier, &blames) {
			if (task && earlier->task && text_equal(earlier->task, task))
				task = NULL;
		}
		word_blame(piece, &text);
		blames.at[blames.count++] = (struct blame){
			text.at, task ? xstrdup(task) : NULL,
			piece->cause == CAUSE_UNKNOWN ? SERIES_UNKNOWN : SERIES_NAMED, share->time
		};
		rest -= share->time;
	}
	if (named < culprits->count)
		blames.at[blames.count++] =
			(struct blame){ xasprintf("%zu smaller causes", culprits->count - named),
					NULL, SERIES_OTHER, rest };
	return blames;
}
