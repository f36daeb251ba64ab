#include "analyzer/report/steps.h"

#include <inttypes.h>

#include "analyzer/explain/piece_words.h"
#include "analyzer/explain/selection.h"
#include "analyzer/report/blames.h"
#include "analyzer/tally/tally.h"

#define STEPS_SHOWN 10
/* A step with less than this fraction of the largest one's time is not shown. */
#define SHOWN_FRACTION 50
#define DEPTH_MAX 12

struct named_span {
	int64_t start, end;
	const char *name;
	/* its name with * for a trailing number, so "frame 7" and "frame 8" are one step */
	const char *kind;
};

/* The spans of one thread on the path. */
struct thread_spans {
	VECTOR(struct named_span) all;
	size_t next; /* the first that has not begun */
	VECTOR(const struct named_span *) open; /* the outermost first */
};

/* The spans of one name and thread under one other node. The first node is the stall. */
struct node {
	size_t parent;
	unsigned int depth;
	const struct sched_task *who;
	const struct named_span *latest;
	int64_t time, count;
	bool is_shown;
};

struct step_tree {
	const struct stall *stall;
	struct shares culprits;
	struct names *kinds;
	int64_t least_shown;
	struct map threads; /* by pid */
	VECTOR(struct node) nodes; /* in the order in which they began */
	struct map places; /* from a parent, a pid and a name, to a node's index */
	struct map culprit_places; /* from a cause and a culprit, to its index */
	struct map times; /* by a node and a culprit */
};

static void step_tree_scope_end(struct step_tree *tree)
{
	MAP_EACH(struct thread_spans, thread, &tree->threads) {
		free(thread->all.at);
		free(thread->open.at);
	}
	map_deinit(&tree->threads);
	map_deinit(&tree->places);
	map_deinit(&tree->culprit_places);
	map_deinit(&tree->times);
	names_scope_end(&tree->kinds);
	free(tree->culprits.at);
	free(tree->nodes.at);
}

static int outermost_first(const void *left, const void *right)
{
	const struct named_span *a = left, *b = right;

	return ORDER(a->start, b->start) ?: ORDER(b->end, a->end) ?: strcmp(a->name, b->name);
}

static const char *kind_of(struct step_tree *tree, const char *name)
{
	SCOPED(free) char *pattern = numbered_name_pattern(name);

	return (pattern ? names_intern(tree->kinds, pattern, strlen(pattern)) : NULL) ?: name;
}

static bool may_have_steps(const struct stall *stall)
{
	return stall->stands_out && (stall->table->stall->is_span || stall->table->stall->deadline);
}

static bool is_step_of(const struct stall *stall, const struct step_span *span)
{
	bool is_around = span->start <= stall->start && span->end >= stall->end &&
			 (span->pid == stall->pid || span->pid == stall_listed_pid(stall));

	return span->start < stall->end && span->end > stall->start && !is_around &&
	       stall_has_on_path(stall, span->pid);
}

struct error *step_spans_read(struct step_spans *spans, const struct stalls *stalls,
			      const struct tally *all)
{
	SCOPED(free) VECTOR(const struct stall *) wanted = { 0 };
	SCOPED(stretch_reader) struct stretch_reader list = { 0 };

	VECTOR_EACH(stall, stalls) {
		if (may_have_steps(stall) && !stall->keeps_no_pieces)
			*VECTOR_PUSH(&wanted) = stall;
	}
	if (!wanted.count)
		return NULL;
	for (stretch_reader_init(&list, &all->list, all->query); list.has_entry;
	     stretch_reader_next(&list)) {
		struct stall listed;
		const char *name = listed_stall(all->query->analysis, &list.entry, &listed);
		struct step_span span = { listed.start, listed.end, name, listed.pid };
		bool is_step = false;

		VECTOR_EACH(stall, &wanted)
			is_step |= is_step_of(*stall, &span);
		if (is_step && name && !listed.is_async)
			*VECTOR_PUSH(spans) = span;
	}
	return spill_reader_error(list.bytes);
}

static void sort_by_thread(struct step_tree *tree, const struct step_spans *spans)
{
	VECTOR_EACH(span, spans) {
		if (!is_step_of(tree->stall, span))
			continue;

		struct thread_spans *thread = map_insert(&tree->threads, MAP_KEY(span->pid));

		*VECTOR_PUSH(&thread->all) =
			(struct named_span){ span->start, span->end, span->name,
					     kind_of(tree, span->name) };
	}
	MAP_EACH(struct thread_spans, thread, &tree->threads)
		VECTOR_SORT(&thread->all, outermost_first);
}

static void advance(struct thread_spans *thread, int64_t time)
{
	size_t kept = 0;

	for (; thread->next < thread->all.count && thread->all.at[thread->next].start <= time;
	     thread->next++)
		*VECTOR_PUSH(&thread->open) = &thread->all.at[thread->next];
	VECTOR_EACH(span, &thread->open) {
		if ((*span)->end > time)
			thread->open.at[kept++] = *span;
	}
	thread->open.count = kept;
}

/* Gives the innermost node at TIME, of the threads from the stalled one down to LINK. */
static size_t find_node(struct step_tree *tree, const struct link *link, int64_t time)
{
	size_t node = link->depth ? find_node(tree, &tree->stall->links.at[link->above], time) : 0;
	struct thread_spans *thread = map_insert(&tree->threads, MAP_KEY(link->who.pid));

	advance(thread, time);
	for (size_t i = 0; i < thread->open.count && tree->nodes.at[node].depth < DEPTH_MAX; i++) {
		const struct named_span *span = thread->open.at[i];
		size_t *place = map_insert(&tree->places,
					   MAP_KEY(node, link->who.pid, (uintptr_t)span->kind));

		if (!*place) {
			struct node child = { node, tree->nodes.at[node].depth + 1, &link->who };

			*place = tree->nodes.count;
			*VECTOR_PUSH(&tree->nodes) = child;
		}
		node = *place;
		tree->nodes.at[node].count += tree->nodes.at[node].latest != span;
		tree->nodes.at[node].latest = span;
	}
	return node;
}

/* When the next span of the thread of LINK begins or ends, if that is before END. */
static int64_t next_edge(struct step_tree *tree, const struct link *link, int64_t end)
{
	const struct thread_spans *thread = map_insert(&tree->threads, MAP_KEY(link->who.pid));

	if (thread->next < thread->all.count)
		end = MIN(end, thread->all.at[thread->next].start);
	VECTOR_EACH(span, &thread->open)
		end = MIN(end, (*span)->end);
	return end;
}

static bool take_piece(void *owner, const struct piece *piece)
{
	struct step_tree *tree = owner;
	const struct link *link = &tree->stall->links.at[piece->link];
	size_t culprit = *(size_t *)map_insert(&tree->culprit_places, CULPRIT_KEY(piece));

	for (int64_t start = piece->start, end; start < piece->end; start = end) {
		size_t node = find_node(tree, link, start);

		end = next_edge(tree, link, piece->end);
		for (; node; node = tree->nodes.at[node].parent) {
			tree->nodes.at[node].time += end - start;
			*(int64_t *)map_insert(&tree->times, MAP_KEY(node, culprit)) += end - start;
		}
	}
	return true;
}

/*
 * Marks the largest nodes as shown. A parent is always chosen before its children, as it has at
 * least their time and comes first.
 */
static size_t choose_nodes(struct step_tree *tree)
{
	size_t count = 0;

	for (; count < STEPS_SHOWN; count++) {
		struct node *best = tree->nodes.at;

		VECTOR_EACH(node, &tree->nodes)
			best = !node->is_shown && node->time > best->time ? node : best;
		if (!count)
			tree->least_shown = best->time / SHOWN_FRACTION;
		if (best->time <= tree->least_shown)
			break;
		best->is_shown = true;
	}
	return count;
}

static int64_t time_in(const struct step_tree *tree, const struct node *node, size_t culprit)
{
	const int64_t *time = map_find(&tree->times, MAP_KEY(node - tree->nodes.at, culprit));

	return time ? *time : 0;
}

/* For the root node, this is the time outside the steps that are shown. */
static int64_t step_time(const struct step_tree *tree, const struct node *node, size_t culprit)
{
	int64_t rest = tree->culprits.at[culprit].time;

	if (node->depth)
		return time_in(tree, node, culprit);
	VECTOR_EACH(step, &tree->nodes)
		rest -= step->is_shown && step->depth == 1 ? time_in(tree, step, culprit) : 0;
	return rest;
}

static char *name_of(const struct step_tree *tree, const struct node *node)
{
	struct text name = { 0 };

	text_printf(&name, "%s",
		    !node->depth      ? "outside these steps"
		    : node->count > 1 ? node->latest->kind
				      : node->latest->name);
	if (node->count > 1)
		text_printf(&name, ", %" PRId64 " times", node->count);
	if (node->depth && node->who->pid != tree->nodes.at[node->parent].who->pid) {
		text_printf(&name, ", in ");
		word_thread(&name, node->who, false);
	}
	return name.at;
}

static void add_step(struct finding *finding, const struct step_tree *tree, const struct node *node)
{
	struct stall_step step = { .depth = MAX(node->depth, 1) - 1 };
	int64_t most = 0;
	size_t main = 0;

	for (size_t culprit = 0; culprit < tree->culprits.count; culprit++) {
		int64_t time = step_time(tree, node, culprit);

		step.amount += time;
		step.by_blame[MIN(culprit, STALL_BLAMES - 1)] += time;
		main = time > most ? culprit : main;
		most = MAX(most, time);
	}
	if (step.amount <= tree->least_shown)
		return;
	step.name = name_of(tree, node);
	step.cause = blame_share_text(&tree->culprits.at[main].piece, most, step.amount);
	*VECTOR_PUSH(&finding->steps) = step;
}

static void add_steps_under(struct finding *finding, const struct step_tree *tree, size_t parent)
{
	VECTOR_EACH(node, &tree->nodes) {
		if (!node->is_shown || node->parent != parent)
			continue;
		add_step(finding, tree, node);
		add_steps_under(finding, tree, node - tree->nodes.at);
	}
}

struct error *steps_add(struct finding *finding, const struct stalls *stalls,
			const struct stall *stall, const struct step_spans *spans)
{
	SCOPED(step_tree)
	struct step_tree tree = { stall, shares_by_culprit(stall), names_create() };

	map_init(&tree.threads, 1, sizeof(struct thread_spans));
	map_init(&tree.places, 3, sizeof(size_t));
	map_init(&tree.culprit_places, 3, sizeof(size_t));
	map_init(&tree.times, 2, sizeof(int64_t));
	if (!may_have_steps(stall))
		return NULL;
	if (stall->keeps_no_pieces)
		finding->note =
			"It is too long for its steps to be shown here; 'ftally explain --by span --total' "
			"gives them, with the options of this command.";
	if (!stall->batches.count)
		return NULL;
	VECTOR_EACH(share, &tree.culprits)
		*(size_t *)map_insert(&tree.culprit_places, CULPRIT_KEY(&share->piece)) =
			share - tree.culprits.at;
	*VECTOR_PUSH(&tree.nodes) = (struct node){ .who = &stall->links.at->who };
	sort_by_thread(&tree, spans);
	TRY(stall_read_pieces(stalls, stall, take_piece, &tree));

	size_t shown = choose_nodes(&tree);

	/* A loop's response is mostly one span, which its sentence names. */
	if (shown < (stall->table->stall->is_span ? 1 : 2))
		return NULL;
	add_steps_under(finding, &tree, 0);
	add_step(finding, &tree, tree.nodes.at);
	return NULL;
}
