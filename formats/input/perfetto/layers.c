/*
 * Perfetto's own recorder copies each CPU's buffer in order. Other recorders collect each kind of
 * event apart, so a CPU's switches may be in one bundle and its interrupts of the same time in
 * another. Such a lane is split into layers. Each is a lane whose bundles follow one another.
 */
#include "formats/input/perfetto/bundle.h"
#include "formats/input/perfetto/catalog.h"
#include "formats/input/perfetto/packet.h"

#define LAYERS_MAX 64
/* All switches stay together, because a compact one needs the one before it. */
#define SWITCH_LAYER 0

struct layer {
	struct lane_index index;
	int64_t last, last_but_one; /* the times of its latest bundle's records */
	bool has_lost; /* since that bundle */
};

struct layers {
	struct layer at[LAYERS_MAX];
	size_t count;
	struct map kinds; /* see layers_of_kind() */
	struct names *names;
};

static void layers_scope_end(struct layers *layers)
{
	for (size_t i = 0; i < layers->count; i++)
		index_deinit(&layers->at[i].index);
	map_deinit(&layers->kinds);
}

/* The layers that have had the event NUMBER, as bits. Generic events differ only by their names. */
static uint64_t *layers_of_kind(struct layers *layers, uint32_t number, struct wire fields)
{
	struct wire name = number == FTRACE_GENERIC ? wire_bytes(fields, 1) : (struct wire){ 0 };
	const char *interned = names_intern(layers->names, (const char *)name.at, wire_size(name));

	return map_insert(&layers->kinds, MAP_KEY(number, (uintptr_t)interned));
}

/* Adds the layers in ADDED to those of each kind of event in BUNDLE, and gives all of them. */
static uint64_t unite_kinds(struct layers *layers, const struct bundle *bundle, uint64_t added)
{
	uint64_t all = 0;

	if (bundle->wakings)
		all |= *layers_of_kind(layers, FTRACE_SCHED_WAKING, (struct wire){ 0 }) |= added;
	for (const struct plain_event *plain = bundle->plain; plain->time != NEVER; plain++)
		all |= *layers_of_kind(layers, plain->number, plain->fields) |= added;
	return all;
}

/*
 * Two bundles of the same events that overlap far, and only with a record at the edge of one, are
 * rather a corrupt time. They stay in one layer, where a pass finds that damage.
 */
static bool seems_corrupt(const struct layer *layer, const struct bundle *bundle)
{
	int64_t second = bundle->plain->time != NEVER ? bundle->plain[1].time : NEVER;

	return bundle->first < layer->last - STEP_BACK_MAX && second >= layer->last_but_one;
}

/* For a bundle with no switch: a layer with the same events that it can follow, or else a new one.
 */
static size_t find_place(struct layers *layers, const struct bundle *bundle)
{
	size_t place = MIN(layers->count, LAYERS_MAX - 1);

	for (uint64_t rest = unite_kinds(layers, bundle, 0); rest; rest &= rest - 1) {
		size_t alike = __builtin_ctzll(rest);

		if (bundle->first >= layers->at[alike].last)
			return alike;
		if (seems_corrupt(&layers->at[alike], bundle))
			place = alike;
	}
	return place;
}

static struct layer *choose_layer(struct layers *layers, const struct bundle *bundle)
{
	if (bundle->first == NEVER || bundle->switch_time != NEVER ||
	    bundle_find_plain_switch(bundle))
		return &layers->at[SWITCH_LAYER];

	size_t place = find_place(layers, bundle), plains = bundle->plain_events.count - 1;
	struct layer *layer = &layers->at[place];

	layers->count = MAX(layers->count, place + 1);
	unite_kinds(layers, bundle, 1ULL << place);
	layer->last = bundle->last;
	layer->last_but_one = plains > 1 ? bundle->plain[plains - 2].time : 0;
	return layer;
}

/* What is missing may have been of any layer, also of one that has had no bundle yet. */
static void note_loss(struct layers *layers)
{
	for (size_t i = 0; i < LAYERS_MAX; i++)
		layers->at[i].has_lost = true;
}

static struct error *deal_out(struct scan *scan, const struct lane_index *index,
			      struct layers *layers)
{
	struct perfetto_file *file = scan->file;
	SCOPED(free) struct entry_bytes bytes = { 0 };
	SCOPED(bundle) struct bundle bundle = { 0 };

	for (struct index_cursor cursor = { index }; index_has_next(&cursor);) {
		struct entry entry;
		struct wire wire;

		TRY(index_next(file, &cursor, &entry));
		TRY(entry_load(file, &entry, &bytes, &wire));
		bundle_open(&bundle, wire, entry.is_cut);
		if (entry.follows_loss || bundle.damage)
			note_loss(layers);

		struct layer *layer = choose_layer(layers, &bundle);

		layer->index.starts_late |= cursor.next > 1 && !layer->index.tail.count;
		entry.follows_loss = layer->has_lost;
		layer->has_lost = false;
		TRY(scan_add_entry(scan, &layer->index, entry));
	}
	return NULL;
}

struct error *scan_split_lane(struct scan *scan, size_t place)
{
	struct perfetto_file *file = scan->file;
	struct lane_index *whole = &file->lanes.at[place];
	SCOPED(layers)
	struct layers layers = { .count = SWITCH_LAYER + 1, .names = file->recording->names };

	map_init(&layers.kinds, 2, sizeof(uint64_t));
	for (size_t i = 0; i < LAYERS_MAX; i++)
		layers.at[i].index = (struct lane_index){ whole->writer, whole->cpu, .layer = i + 1,
							  .losses_seen = whole->losses_seen };
	file->has_layers = true;
	scan->held -= whole->largest;
	TRY(deal_out(scan, whole, &layers));
	index_deinit(whole);
	*whole = (struct lane_index){ 0 };
	for (; layers.count; layers.count--) {
		struct layer *layer = &layers.at[layers.count - 1];

		layer->index.ends_in_loss = layer->has_lost;
		if (!layer->index.tail.count)
			continue;
		if (!file->lanes.at[place].layer)
			file->lanes.at[place] = layer->index;
		else
			TRY(scan_add_lane(scan, layer->index));
	}
	return NULL;
}
