#include "analyzer/tables/energy.h"

#include <inttypes.h>

#include "analyzer/machine/window_time.h"
#include "formats/power/model_file.h"
#include "util/uint128.h"

static struct error *set_power_model(void *target, const char *path)
{
	struct power_model *model = target;

	model->count = 0;
	return error_wrap(power_model_read(path, model), "cannot use '%s'", path);
}

/* A fingerprint, so that one model is the same in all of its forms. */
static void describe_power_model(const void *target, struct text *text)
{
	const struct power_model *model = target;
	uint64_t hash = 0;

	VECTOR_EACH(entry, model)
		hash = map_hash(hash, MAP_KEY(entry->cpu, entry->idle_state, entry->khz,
					      entry->microwatts));
	if (model->count)
		text_printf(text, "model-%08" PRIx64, hash >> 32);
}

static void release_power_model(void *model)
{
	free(((struct power_model *)model)->at);
}

static const struct flag power_model_flags[] = {
	{ "power-model", 0, "FILE",
	  "the kernel's energy model, or a CSV file of cpus,freq_khz,power_mw; replaces the "
	  "recording's own",
	  set_power_model, .describe = describe_power_model },
	{ NULL },
};

const struct option_set power_model_options = { power_model_flags, sizeof(struct power_model),
						release_power_model, .for_all_tables = true };

/* STORED takes the recording's model, if that is the one. */
static struct error *find_model(const struct settings *settings, const struct recording *recording,
				struct power_model *stored, const struct power_model **ret)
{
	const struct power_model *given = settings_options(settings, &power_model_options);

	if (!given->count && !recording->energy_model)
		return error_new(
			"energy needs a power model, and the recording holds none; give one "
			"with --power-model");
	if (!given->count)
		TRY(error_wrap(power_model_parse(recording->energy_model, stored),
			       "its power model cannot be used, so give one with --power-model"));
	*ret = given->count ? given : stored;
	return NULL;
}

struct error *energy_why_unanswerable(struct question *question)
{
	SCOPED(free) struct power_model stored = { 0 };
	const struct power_model *model;

	if (!(question->used_keys & ENERGY_IN_USE))
		return NULL;
	return find_model(question->settings, question->recording, &stored, &model);
}

void energy_init(struct energy *energy, const struct context *context, unsigned int measure,
		 unsigned int uncharged_measure)
{
	*energy = (struct energy){ context, .measure = measure,
				   .uncharged_measure = uncharged_measure };
	/* If there is no model, energy_why_unanswerable() says why. */
	if (context->used_keys & ENERGY_IN_USE)
		error_destroy(find_model(context->settings, context->recording, &energy->stored,
					 &energy->model));
}

static void add_time(const struct energy *energy, int64_t *sum, const struct charge *charge)
{
	add_window_time(energy->context, sum, charge->start, charge->end);
}

static void feed_power(struct energy *energy, const struct charge *charge,
		       const struct power_entry *entry)
{
	feed_flow(energy->context->feed, energy->measure, charge->keys, charge->start, charge->end,
		  charge->whole_length, entry->microwatts);
}

static void leave_uncharged(struct energy *energy, const struct charge *charge, int64_t *sum)
{
	add_time(energy, sum, charge);
	feed_stretch(energy->context->feed, energy->uncharged_measure, charge->keys, charge->start,
		     charge->end);
}

void energy_charge_active(struct energy *energy, const struct charge *charge)
{
	const struct power_entry *entry =
		power_model_running(energy->model, charge->cpu, charge->khz);

	if (!entry) {
		leave_uncharged(energy, charge, &energy->of_missing_cpu);
	} else if (charge->khz == KEY_UNKNOWN) {
		leave_uncharged(energy, charge, &energy->of_unknown_frequency);
	} else {
		add_time(energy, &energy->charged, charge);
		if (entry->khz != charge->khz)
			add_time(energy, &energy->off_the_model, charge);
		feed_power(energy, charge, entry);
	}
}

void energy_charge_idle(struct energy *energy, const struct charge *charge, key_value idle_state)
{
	const struct power_entry *entry =
		idle_state > INT32_MAX
			? NULL
			: power_model_idle(energy->model, charge->cpu, (int32_t)idle_state,
					   charge->khz == KEY_UNKNOWN ? ANY_FREQUENCY
								      : charge->khz);

	if (entry)
		feed_power(energy, charge, entry);
}

void energy_charge_unknown(struct energy *energy, const struct charge *charge)
{
	leave_uncharged(energy, charge, &energy->of_unknown_activity);
}

/* TIME, and its share of all the time that was or may have been active. */
static void warn_of_share(const struct energy *energy, int64_t time, const char *what)
{
	uint64_t whole = (uint64_t)energy->charged / 2 + energy->of_unknown_frequency / 2 +
			 energy->of_unknown_activity / 2 + energy->of_missing_cpu / 2;
	int64_t tenths = MIN(uint128_ratio(uint128_multiply(time / 2, 1000), MAX(whole, 1)), 1000);

	if (time)
		notes_add(energy->context->warnings,
			  "for %s (%" PRId64 ".%" PRId64 "%% of the active CPU time), %s",
			  duration_text(time).at, tenths / 10, tenths % 10, what);
}

void energy_finish(const struct energy *energy)
{
	if (!energy->model)
		return;
	notes_add(energy->context->warnings,
		  "energy and power are estimates from %s, not measurements",
		  energy->model == &energy->stored ? "the recording's power model"
						   : "the given power model");
	warn_of_share(energy, energy->of_unknown_frequency,
		      "the frequency is unknown, so no energy is charged; see --initial-freq");
	warn_of_share(energy, energy->of_unknown_activity,
		      "neither cpu_idle nor sched_switch tells whether the CPU was active, so no "
		      "energy is charged");
	warn_of_share(energy, energy->of_missing_cpu,
		      "the power model lacks the CPU, so no energy is charged");
	warn_of_share(energy, energy->off_the_model,
		      "the power model lacks the frequency, so the next higher one, or else its "
		      "highest, is charged");
	/* Where nothing could be charged, the energy is unknown and not 0. */
	if (!energy->charged &&
	    (energy->of_unknown_frequency || energy->of_unknown_activity || energy->of_missing_cpu))
		feed_unavailable(energy->context->feed, energy->measure);
}

void energy_deinit(struct energy *energy)
{
	free(energy->stored.at);
}
