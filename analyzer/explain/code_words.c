#include "analyzer/explain/code_words.h"

#include "formats/events/stack.h"
#include "formats/output/document.h"

/* An activity with less than this part of the time is not listed. */
#define LISTED_FRACTION 8
#define LISTED_MAX 3
/* Fewer faults than this, or than one in this time, are part of any work. */
#define FAULTS_MIN 32
#define FAULT_DISTANCE_MAX NS_PER_MS

/* The sum of PARTS by BY that has most of their time, or one of no time. */
static struct share most_of(const struct shares *parts, unsigned int by)
{
	SCOPED(free) struct shares sums = shares_sum(parts, by);

	return sums.count && 2 * sums.at->time > shares_time(parts) ? *sums.at
								    : (struct share){ 0 };
}

static int64_t time_in(const struct shares *parts, enum activity_kind kind)
{
	int64_t time = 0;

	VECTOR_EACH(share, parts)
		time += share->piece.code.kind == kind ? share->time : 0;
	return time;
}

enum activity_kind main_activity(const struct shares *parts)
{
	for (enum activity_kind kind = IN_USER_CODE; kind <= IN_COMPACTION; kind++) {
		if (2 * time_in(parts, kind) > shares_time(parts))
			return kind;
	}
	return IN_NOTHING_KNOWN;
}

static bool is_named(const char *function)
{
	return function && !frame_is_address(stack_whole(function));
}

static void put_activity(const struct code *code, bool counts_calls, struct text *text)
{
	static const char *const phrases[] = { [IN_USER_CODE] = "user code",
					       [IN_WORK_ITEM] = "a work item",
					       [IN_PAGE_FAULT] = "a page fault",
					       [IN_RECLAIM] = "direct reclaim",
					       [IN_COMPACTION] = "memory compaction" };

	if (code->kind == IN_SYSTEM_CALL)
		text_printf(text, "%s%s()", counts_calls && code->call_start > 0 ? "one " : "",
			    code->activity);
	else if (code->kind == IN_PAGE_FAULT && counts_calls)
		text_printf(text, "page faults");
	else if (code->kind == IN_WORK_ITEM && is_named(code->activity))
		text_printf(text, "the work item %s", code->activity);
	else
		text_printf(text, "%s", phrases[code->kind]);
}

void word_sleep_place(const struct code *code, struct text *text)
{
	if (code->kind > IN_USER_CODE) {
		text_printf(text, " in ");
		put_activity(code, false, text);
	}
	if (is_named(code->symbol))
		text_printf(text, code->kind > IN_USER_CODE ? " (%s)" : " in %s", code->symbol);
}

/*
 * The function that has most of the time. Time in the kernel is often spread over many functions;
 * this is then the program's own function that called them.
 */
static const char *main_function(const struct shares *parts)
{
	SCOPED(free) struct shares in_user = { 0 };

	VECTOR_EACH(share, parts) {
		*VECTOR_PUSH(&in_user) = *share;
		in_user.at[in_user.count - 1].piece.code.symbol = share->piece.code.user_symbol;
	}

	const char *user = most_of(&in_user, BY_SYMBOL).piece.code.symbol;
	const char *any = most_of(parts, BY_SYMBOL).piece.code.symbol;

	return is_named(any) ? any : is_named(user) ? user : NULL;
}

void word_code(const struct shares *parts, struct text *text)
{
	if (!parts->count)
		return;
	if (parts->at->piece.cause != CAUSE_RUNNING && parts->at->piece.cause != CAUSE_PREEMPTED) {
		struct share most = most_of(parts, BY_ACTIVITY | BY_SYMBOL);

		/* The function in which an idle worker thread waits for work is of no interest. */
		if (most.piece.is_asleep &&
		    (!most.piece.link || most.piece.is_blocked || most.piece.code.kind))
			word_sleep_place(&most.piece.code, text);
		return;
	}

	SCOPED(free) struct shares sums = shares_sum(parts, BY_ACTIVITY);
	int64_t time = shares_time(parts), least = time / LISTED_FRACTION;
	const char *function = main_function(parts);
	size_t listed = 0;

	VECTOR_EACH(sum, &sums) {
		const struct code *code = &sum->piece.code;

		if (!code->kind || sum->time < least || listed == LISTED_MAX ||
		    (function && code->kind == IN_USER_CODE))
			continue;
		if (sum->time > time - least)
			text_printf(text, " in ");
		else
			text_printf(text, "%s%s in ", listed ? ", " : " (",
				    duration_text(sum->time).at);
		put_activity(code, true, text);
		listed += sum->time <= time - least;
	}
	text_printf(text, "%s", listed ? ")" : "");
	if (function)
		text_printf(text, "%s %s",
			    main_activity(parts) > IN_USER_CODE ? ", mostly in" : " in", function);
}

const char *main_span(const struct shares *parts)
{
	return most_of(parts, BY_SPAN).piece.code.span;
}

bool is_own_span(const struct stall *stall, const char *span)
{
	VECTOR_EACH(share, &stall->shares) {
		if (!share->piece.link && share->piece.code.span == span)
			return true;
	}
	return false;
}

void word_span(const struct stall *stall, const struct shares *parts, struct text *text)
{
	struct code code = most_of(parts, BY_SPAN).piece.code;
	const char *own = stall->table && stall->table->stall->is_span ? stall->detail.text : NULL;

	if (!code.span || code.span == own)
		return;
	text_printf(text, " in the span %s", code.span);
	if (code.outer_span && code.outer_span != own && code.outer_span != code.span)
		text_printf(text, ", inside %s", code.outer_span);
}

/* 0 if they are too few to matter. *ON_FILES is set to how many of them were on files. */
static uint64_t count_faults(const struct stall *stall, uint32_t link, uint64_t *on_files)
{
	uint64_t all = 0;

	*on_files = 0;
	VECTOR_EACH(share, &stall->shares) {
		if (share->piece.culprit.pid != stall->links.at[link].who.pid)
			continue;
		all += share->piece.faults;
		*on_files += share->piece.file_faults;
	}
	/* Only x86 logs all faults, and one on a file may be tried again. */
	*on_files = all ? MIN(all, *on_files) : *on_files;
	all = MAX(all, *on_files);
	return all >= FAULTS_MIN &&
			       (uint64_t)(stall->end - stall->start) / all <= FAULT_DISTANCE_MAX
		       ? all
		       : 0;
}

void word_faults(const struct stall *stall, uint32_t link, struct text *text)
{
	uint64_t on_files, all = count_faults(stall, link, &on_files);

	if (!all)
		return;
	text_printf(text, " %s took %s page faults", link ? "That thread" : "It",
		    count_text(all).at);
	if (on_files == all)
		text_printf(text, " on files");
	else if (on_files)
		text_printf(text, ", %s of them on files", count_text(on_files).at);
	text_printf(text, ".");
}

void word_work(const struct stall *stall, const struct shares *parts, struct text *text)
{
	uint32_t link = parts->at->piece.link;
	int64_t time = shares_time(parts);
	struct share most = most_of(parts, BY_ACTIVITY);
	const struct code *code = &most.piece.code;
	const char *function = main_function(parts);
	uint64_t on_files, faults = count_faults(stall, link, &on_files);

	/* Reclaim and compaction are never intended, so a quarter of the time is worth naming. */
	for (enum activity_kind kind = IN_COMPACTION; kind >= IN_RECLAIM; kind--) {
		if (4 * time_in(parts, kind) < time)
			continue;
		put_activity(&(struct code){ .kind = kind }, false, text);
		text_printf(text, "%s",
			    link			      ? ", in another thread"
			    : 2 * time_in(parts, kind) < time ? ", beside its own work"
							      : "");
		return;
	}
	if (!link && code->kind == IN_SYSTEM_CALL) {
		text_printf(text, "%s", code->call_start < 0 ? "its calls of " : "");
		put_activity(code, true, text);
		text_printf(text, ", which ran in the kernel%s",
			    code->call_start > 0 &&
					    most.time / 9 >= (stall->end - stall->start) / 10
				    ? " throughout"
				    : "");
		return;
	}
	if (!link && main_activity(parts) == IN_SYSTEM_CALL) {
		text_printf(text, "its own system calls");
		return;
	}
	text_printf(text, "%s", link ? "another thread's work" : "its own work");
	if (code->kind > IN_USER_CODE) {
		text_printf(text, " in ");
		put_activity(code, true, text);
	} else if (function) {
		text_printf(text, " in %s", function);
	}
	if (faults)
		text_printf(text, ", with %s page faults", count_text(faults).at);
}

const char *code_advice(const struct stall *stall, const struct shares *parts)
{
	enum activity_kind kind = main_activity(parts);
	const char *function = most_of(parts, BY_SYMBOL).piece.code.symbol;
	int64_t sampled = 0;
	uint64_t on_files;

	VECTOR_EACH(share, parts)
		sampled += share->piece.code.symbol ? share->time : 0;
	if (function && (!is_named(function) || strstr(function, "+0x")))
		return "The samples have no symbols; give --symfs and --kallsyms.";
	if (kind > IN_USER_CODE || sampled || count_faults(stall, parts->at->piece.link, &on_files))
		return NULL;
	if (kind == IN_USER_CODE)
		return "To name the function, record with 'perf record -a -g', with cpu-clock beside the scheduler's events.";
	return "To see what code ran, record with 'ftally-record --for code', or take CPU samples with perf.";
}
