#include "formats/export/export.h"

#include "formats/export/edges.h"
#include "util/number.h"

static struct error *consume(void *edges, const struct event *events, size_t count)
{
	for (size_t i = 0; i < count; i++)
		edges_take(edges, &events[i]);
	return NULL;
}

struct error *export_read(const struct export *export, struct edges *edges, struct type_set more)
{
	edges->cutting =
		export->cutting.end ? export->cutting : (struct cutting){ .end = TIME_MAX };
	edges->lead_out = export->lead_out;
	edges_init(edges, export->recording);

	struct request request = { .wanted = edges_wanted(edges),
				   .wants_tgids = true,
				   .threads = export->threads,
				   .context = edges,
				   .consume = consume,
				   .progress = export->progress };

	/* The whole has no edges to look after. */
	if (!export->cutting.end && edges->needs_only_edges)
		request.wanted = (struct type_set){ 0 };
	type_set_unite(&request.wanted, &more);
	TRY(reader_read(export->reader, &request));
	edges_finish(edges);
	return NULL;
}
