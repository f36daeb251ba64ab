#include "analyzer/explain/story.h"

#include "analyzer/explain/code_words.h"
#include "analyzer/explain/piece_words.h"
#include "analyzer/explain/wording.h"
#include "util/uint128.h"

/* Under one thread, the lines past this many or below this share are summed in one. */
#define LINES_MAX 8
#define SHOWN_PERCENT 1

/* A line of the tree: a share of one thread's time, or the next thread on the path. */
struct line {
	uint32_t above; /* the link that it stands under */
	int64_t time;
	size_t order;
	const struct share *share; /* or NULL, and then: */
	uint32_t link;
};

struct tree {
	const struct stall *stall;
	struct output *output;
	const char *span; /* the span around most of the stall; only the first line names it */
	VECTOR(struct line) lines; /* by `above`, and then the largest first */
	size_t *first_line; /* by link */
};

static void tree_scope_end(struct tree *tree)
{
	free(tree->lines.at);
	free(tree->first_line);
}

static void put_escaped(struct output *output, const struct text *raw)
{
	SCOPED(free) char *escaped = text_escaped(raw->at);

	output_printf(output, "%s\n", escaped);
}

static int64_t percent(const struct stall *stall, int64_t time)
{
	return uint128_ratio(uint128_multiply(time, 100), MAX(stall->end - stall->start, 1));
}

static void put_line(const struct tree *tree, int64_t time, unsigned int depth,
		     const struct text *words)
{
	output_printf(tree->output, "%11s %3d%%  %*s", duration_text(time).at,
		      (int)percent(tree->stall, time), (int)(2 * depth), "");
	put_escaped(tree->output, words);
}

static void word_share(const struct tree *tree, const struct share *share, struct text *words)
{
	const struct stall *stall = tree->stall;
	SCOPED(free) struct shares parts = shares_like(stall, &share->piece, false);
	SCOPED(free) struct text code = { 0 };

	word_piece(&share->piece, words);
	word_code(&parts, &code);
	text_printf(words, "%s%s",
		    code.count && share->piece.cause != CAUSE_RUNNING && code.at[1] != '(' ? ","
											   : "",
		    code.count ? code.at : "");
	code.count = 0;
	if (main_span(&parts) != tree->span)
		word_span(stall, &parts, &code);
	if (code.count)
		text_printf(words, ",%s", code.at);
}

static void put_lines_under(const struct tree *tree, uint32_t link)
{
	const struct stall *stall = tree->stall;
	const struct line *first = tree->lines.at + tree->first_line[link],
			  *end = tree->lines.at + tree->first_line[link + 1];
	const struct line *line = first;
	unsigned int depth = stall->links.at[link].depth + 1;
	SCOPED(free) struct text words = { 0 };
	int64_t rest = 0;

	for (; line < end; line++, words.count = 0) {
		bool is_small = line->time < (stall->end - stall->start) / 100 * SHOWN_PERCENT;

		/* A single last line is shown, since "1 smaller causes" would save no room. */
		if (line > first && (is_small || line - first == LINES_MAX) && line + 1 < end)
			break;
		if (line->share)
			word_share(tree, line->share, &words);
		else
			word_link(&stall->links.at[line->link], &words);
		put_line(tree, line->time, depth, &words);
		if (!line->share && !is_small)
			put_lines_under(tree, line->link);
	}
	if (line == end)
		return;
	text_printf(&words, "%td smaller causes", end - line);
	for (; line < end; line++)
		rest += line->time;
	put_line(tree, rest, depth, &words);
}

static int by_place(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return ORDER(a->above, b->above) ?: ORDER(b->time, a->time) ?: ORDER(a->order, b->order);
}

static void put_tree(const struct stall *stall, const struct shares *shares, struct output *output)
{
	const char *span = main_span(&stall->shares);
	SCOPED(tree)
	struct tree tree = { stall, output, is_own_span(stall, span) ? span : NULL,
			     .first_line = xcalloc(stall->links.count + 1, sizeof(size_t)) };
	SCOPED(free) int64_t *times = xcalloc(stall->links.count, sizeof(*times));
	SCOPED(free) struct text words = { 0 };

	VECTOR_EACH(share, shares) {
		times[share->piece.link] += share->time;
		*VECTOR_PUSH(&tree.lines) =
			(struct line){ share->piece.link, share->time, share - shares->at, share };
	}
	/* A link comes after the one above it, so going backwards sums each before it is needed. */
	for (size_t link = stall->links.count; link-- > 1;) {
		uint32_t above = stall->links.at[link].above;

		times[above] += times[link];
		if (times[link])
			*VECTOR_PUSH(&tree.lines) =
				(struct line){ above, times[link], shares->count + link,
					       .link = link };
	}
	VECTOR_SORT(&tree.lines, by_place);
	VECTOR_EACH(line, &tree.lines)
		tree.first_line[line->above + 1]++;
	for (size_t link = 0; link < stall->links.count; link++)
		tree.first_line[link + 1] += tree.first_line[link];
	word_link(stall->links.at, &words);
	if (tree.span && tree.span != stall->detail.text)
		text_printf(&words, ", mostly in the span %s", tree.span);
	put_line(&tree, stall->end - stall->start, 0, &words);
	put_lines_under(&tree, 0);
}

static void put_advice(const struct stall *stall, const struct shares *shares,
		       struct output *output)
{
	SCOPED(free) struct shares main = main_cause(stall);
	const char *for_code = main.count && main.at->piece.cause == CAUSE_RUNNING &&
					       !piece_is_spin(&main.at->piece)
				       ? code_advice(stall, &main)
				       : NULL;
	int64_t times[BLIND_SPOTS] = { 0 };

	if (for_code)
		output_printf(output, "  %s\n", for_code);
	VECTOR_EACH(share, shares)
		times[share->piece.blind_spot] += share->time;
	for (enum blind_spot spot = BLIND_NOWHERE + 1; spot < BLIND_SPOTS; spot++) {
		if (times[spot] && percent(stall, times[spot]) >= SHOWN_PERCENT)
			output_printf(output, "  %s\n", blind_spot_advice(spot));
	}
}

void story_write(const struct stall *stall, const struct recording *recording,
		 struct output *output)
{
	SCOPED(free) struct shares shares = shares_by_link(stall);
	SCOPED(free) struct text words = { 0 };

	word_headline(stall, &words);
	put_escaped(output, &words);
	words.count = 0;
	word_main_cause(stall, &words);
	put_escaped(output, &words);
	words.count = 0;
	word_standing(stall, &words);
	if (words.count)
		put_escaped(output, &words);
	output_text(output, "\n");
	put_tree(stall, &shares, output);
	output_text(output, "\n");
	put_advice(stall, &shares, output);
	output_printf(output, "  Look closer with --from %s --to %s\n",
		      seconds_text(stall_window(stall, recording).start).at,
		      seconds_text(stall_window(stall, recording).end).at);
}

void story_write_headline(const struct stall *stall, struct output *output)
{
	SCOPED(free) struct text words = { 0 };

	word_headline(stall, &words);
	put_escaped(output, &words);
}
