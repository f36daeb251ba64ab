#include "formats/events/suspend.h"

/* clang-format off */
const struct tracepoint suspend_resume = {
	"power", "suspend_resume",
	FIELDS(FIELD(suspend_step, action, FIELD_TEXT),
	       FIELD(suspend_step, val, FIELD_INT),
	       FIELD(suspend_step, start, FIELD_UNSIGNED)),
};
const struct tracepoint suspend_resume_minimal = {
	"synthetic", "suspend_resume_minimal",
	FIELDS(FIELD(suspend_step, start, FIELD_UNSIGNED)), TRACEPOINT_RARE,
};
/* clang-format on */
