/* Power models, as the kernel lists them and as CSV. */
#include "formats/power/model_file.h"
#include "formats/sheet/saved_text.h"
#include "tools/fuzz/harness/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED(free) struct text text = { 0 };
	SCOPED(free) struct power_model model = { 0 };

	saved_text_decode((const char *)data, size, &text);

	SCOPED(error) struct error *error = power_model_parse(text.at, &model);

	/* Each power of a model that was accepted has to be found again. */
	for (size_t i = 0; !error && i < model.count; i++) {
		const struct power_entry *entry = &model.at[i];
		const struct power_entry *found =
			entry->idle_state == NOT_IDLE
				? power_model_running(&model, entry->cpu, entry->khz)
				: power_model_idle(&model, entry->cpu, entry->idle_state,
						   entry->khz);

		if (!found || found->microwatts != entry->microwatts)
			abort();
	}
	return 0;
}
