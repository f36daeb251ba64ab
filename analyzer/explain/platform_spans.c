#include "analyzer/explain/platform_spans.h"

/* At 60 Hz. A faster display is noticed sooner, but no recording says which it had. */
#define FRAME_TIME (NS_PER_S / 60)

static const struct platform_span platform_spans[] = {
	{ "launching: ", "an app's launch", 0, .names_package = true },
	{ "Choreographer#doFrame", "a slow frame", FRAME_TIME },
	{ "DrawFrame", "a slow frame", FRAME_TIME },
};

const struct platform_span *platform_span_of(const struct stall *stall)
{
	if (!stall->table || !stall->table->stall->is_span || !stall->detail.text)
		return NULL;
	for (size_t i = 0; i < COUNT_OF(platform_spans); i++) {
		if (text_after(stall->detail.text, platform_spans[i].prefix))
			return &platform_spans[i];
	}
	return NULL;
}
