#include "analyzer/machine/timers.h"

#include "formats/events/sched.h"
#include "util/text.h"

/* A thread that waits for more timers than this at once loses the one that it armed first. */
#define TIMERS_PER_THREAD 4

struct timer_setting {
	const char *function;
	uint64_t hrtimer;
	int64_t expires, softexpires; /* with and without slack */
};

/* clang-format off */
const struct tracepoint hrtimer_start = {
	"timer", "hrtimer_start",
	FIELDS(FIELD(timer_setting, hrtimer, FIELD_ADDRESS),
	       FIELD(timer_setting, function, FIELD_FUNCTION),
	       FIELD(timer_setting, expires, FIELD_INT),
	       FIELD(timer_setting, softexpires, FIELD_INT)),
};

const struct tracepoint hrtimer_expire_entry = {
	"timer", "hrtimer_expire_entry",
	FIELDS(FIELD(timer_expiry, hrtimer, FIELD_ADDRESS),
	       FIELD(timer_expiry, function, FIELD_FUNCTION),
	       FIELD(timer_expiry, now, FIELD_INT)),
	TRACEPOINT_SYSTEM_WIDE,
};

static const struct field_declaration address_only[] = {
	FIELD(timer_expiry, hrtimer, FIELD_ADDRESS), { NULL },
};

static const struct tracepoint
	hrtimer_expire_exit = { "timer", "hrtimer_expire_exit", address_only, TRACEPOINT_SYSTEM_WIDE },
	hrtimer_start_expired = { "timer", "hrtimer_start_expired", address_only, TRACEPOINT_RARE },
	hrtimer_cancel = { "timer", "hrtimer_cancel", address_only };
/* clang-format on */

/* By a timer's callback. */
enum timer_kind {
	KERNEL_TIMER, /* no thread waits for it */
	SLEEP_TIMER,
	INTERVAL_TIMER,
	/*
	 * The recording has no symbols. Once its callback has woken the very thread that armed it,
	 * it is taken as an interval timer, since the rules for those fit a sleep too.
	 */
	NAMELESS_TIMER,
};

struct timer {
	enum timer_state {
		TIMER_FREE,
		TIMER_ARMED,
		TIMER_UNNOTICED, /* it has expired, and woke nobody */
	} state;
	enum timer_kind kind;
	struct timer_setting setting;
	int64_t armed;
	uint16_t cpu;
	int64_t offset; /* of its clock, once it has expired */
};

struct thread_timers {
	struct timer at[TIMERS_PER_THREAD];
};

static enum timer_kind kind_by_name(const char *function)
{
	static const char *const intervals[] = { "timerfd_tmrproc", "posix_timer_fn", "it_real_fn",
						 "alarmtimer_fired" };

	/* A format that hides the callback hides the timer too, behind a number that it reuses. */
	if (!function)
		return KERNEL_TIMER;
	if (is_digit(*function) || strspn(function, "0123456789abcdef") >= 8)
		return NAMELESS_TIMER;
	/* Builds with control-flow integrity add a suffix, as in "hrtimer_wakeup.cfi_jt". */
	if (text_after(function, "hrtimer_wakeup") || text_after(function, "timerlat_irq"))
		return SLEEP_TIMER;
	for (size_t i = 0; i < COUNT_OF(intervals); i++) {
		if (text_after(function, intervals[i]))
			return INTERVAL_TIMER;
	}
	return KERNEL_TIMER;
}

static enum timer_kind kind_of(struct timers *timers, const char *function)
{
	return MEMO(&timers->kinds, (uintptr_t)function, kind_by_name(function));
}

/* Across a gap, it may have been set again for another time. */
static bool is_live(const struct timers *timers, const struct timer *timer, int64_t now)
{
	return timer->state != TIMER_FREE && !gaps_overlap(&timers->gaps, timer->armed, now);
}

static struct timer *find_timer(struct thread_timers *thread, uint64_t address)
{
	for (size_t i = 0; thread && i < TIMERS_PER_THREAD; i++) {
		if (thread->at[i].state != TIMER_FREE && thread->at[i].setting.hrtimer == address)
			return &thread->at[i];
	}
	return NULL;
}

static struct thread_timers *timers_of(const struct timers *timers, int32_t pid)
{
	const struct thread *thread = threads_find(timers->threads, pid);

	return thread ? thread->timers : NULL;
}

/*
 * Where records have flags, those are enough to follow timers. `periodic` then needs no interrupts,
 * and must not change when another table has them kept up.
 */
static const struct handler *handler_around(const struct timers *timers, const struct event *event)
{
	return timers->has_contexts ? NULL : interrupts_current(timers->interrupts, event);
}

/* The timer at ADDRESS, and the thread that armed it. */
static struct timer *timer_at(const struct timers *timers, uint64_t address, int32_t *pid)
{
	const int32_t *owner = map_find(&timers->owners, MAP_KEY(address));

	*pid = owner ? *owner : 0;
	return owner ? find_timer(timers_of(timers, *owner), address) : NULL;
}

static struct timer_release release_of(const struct timer *timer, int32_t pid)
{
	const struct timer_setting *setting = &timer->setting;
	int64_t slack =
		MIN(MAX(setting->expires, setting->softexpires) - setting->softexpires, TIME_MAX);

	return (struct timer_release){
		.pid = pid,
		.due = setting->softexpires + timer->offset,
		.latest = setting->softexpires + timer->offset + slack,
		.asked = setting->softexpires,
		.armed = timer->armed,
		.cpu = timer->cpu,
		.is_sleep = timer->kind == SLEEP_TIMER,
	};
}

static void announce(const struct timers *timers, const struct timer_release *release, int64_t now)
{
	struct slice slice;

	slice_init(&slice, SLICE_TIMER_RELEASE, now, now, release->cpu, NULL);
	slice.release = release;
	hand_out(timers->watchers, &slice);
}

static void release_thread(struct timers *timers, struct expiry *expiry, struct timer *timer,
			   int32_t pid, int64_t now)
{
	if (timer->kind == NAMELESS_TIMER && timers->waking_functions.count < OPEN_MAX)
		map_insert(&timers->waking_functions, MAP_KEY((uintptr_t)expiry->function));
	timer->offset = expiry->offset;
	timer->state = TIMER_FREE;
	expiry->release = release_of(timer, pid);
	announce(timers, &expiry->release, now);
}

static bool wakes_threads(const struct timers *timers, const struct timer *timer)
{
	return timer->kind != NAMELESS_TIMER ||
	       map_find(&timers->waking_functions, MAP_KEY((uintptr_t)timer->setting.function));
}

/* Sets the offset of TIMER, which has logged no expiry. False if it was not due by TIME. */
static bool is_due_by(const struct timers *timers, struct timer *timer, int64_t time)
{
	return timer_clocks_guess(&timers->clocks, timer->armed, timer->setting.softexpires,
				  &timer->offset) &&
	       timer->setting.softexpires + timer->offset <= time;
}

static void release_past(struct timers *timers, struct timer *timer, int32_t pid)
{
	struct timer_release release = release_of(timer, pid);

	timer->state = TIMER_FREE;
	release.was_past = true;
	announce(timers, &release, timer->armed);
}

/* THREAD, which may be NULL, has gone on. So no expiry will come for a sleep that was past. */
static void release_if_past(struct timers *timers, struct thread_timers *thread, int32_t pid)
{
	for (size_t i = 0; thread && i < TIMERS_PER_THREAD; i++) {
		struct timer *timer = &thread->at[i];

		if (timer->state == TIMER_ARMED && timer->kind != INTERVAL_TIMER &&
		    wakes_threads(timers, timer) && is_due_by(timers, timer, timer->armed))
			release_past(timers, timer, pid);
	}
}

static struct timer *slot_for(struct thread_timers *thread, enum timer_kind kind, uint64_t address)
{
	struct timer *chosen = find_timer(thread, address);

	/* A thread sleeps on one timer at a time, whose address is on its stack and may change. */
	for (size_t i = 0; kind == SLEEP_TIMER && i < TIMERS_PER_THREAD; i++) {
		if (thread->at[i].kind == SLEEP_TIMER && &thread->at[i] != chosen)
			thread->at[i].state = TIMER_FREE;
	}
	if (chosen)
		return chosen;
	chosen = thread->at;
	for (struct timer *timer = thread->at; timer < thread->at + TIMERS_PER_THREAD; timer++) {
		if (timer->state == TIMER_FREE)
			return timer;
		if (timer->armed < chosen->armed)
			chosen = timer;
	}
	return chosen;
}

static bool is_own_work(const struct timers *timers, const struct event *event)
{
	return event->pid > 0 && pid_is_possible(event->pid) && event->context <= CONTEXT_TASK &&
	       !handler_around(timers, event);
}

/*
 * The kernel restarts a timer such as the tick just after its callback. With neither a record's
 * flags nor a name for the callback, that would pass for the work of the interrupted thread.
 */
static bool is_restart(const struct timers *timers, const struct event *event, uint64_t address)
{
	if (event->context != CONTEXT_UNKNOWN || 2U * event->cpu >= timers->expiries.count)
		return false;

	const struct expiry *last = &timers->expiries.at[2 * event->cpu];

	return last->address == address && last->pid == event->pid && !last->release.pid &&
	       !map_find(&timers->waking_functions, MAP_KEY((uintptr_t)last->function));
}

static void on_start(void *state, const struct event *event)
{
	struct timers *timers = state;
	const struct timer_setting *setting = EVENT_FIELDS(timer_setting, event);
	enum timer_kind kind = kind_of(timers, setting->function);
	struct slice slice;

	slice_init(&slice, SLICE_TIMER_SET, event->time, event->time, event->cpu, NULL);
	slice.task.pid = event->pid;
	hand_out(timers->watchers, &slice);
	if (kind == KERNEL_TIMER)
		return;
	if (!is_own_work(timers, event) ||
	    (kind == NAMELESS_TIMER && is_restart(timers, event, setting->hrtimer)) ||
	    setting->softexpires < 0 || setting->softexpires > TIME_MAX) {
		int32_t pid;
		struct timer *earlier = timer_at(timers, setting->hrtimer, &pid);

		if (earlier && earlier->setting.function == setting->function)
			earlier->state = TIMER_FREE;
		return;
	}

	struct thread *armer = threads_get(timers->threads, event->pid);
	struct thread_timers *thread = armer->timers = armer->timers ?: NEW(struct thread_timers);

	release_if_past(timers, thread, event->pid);

	struct timer *timer = slot_for(thread, kind, setting->hrtimer);

	if (timer->state == TIMER_UNNOTICED && timer->setting.hrtimer == setting->hrtimer &&
	    is_live(timers, timer, event->time)) {
		struct timer_release release = release_of(timer, event->pid);

		release.is_taken_up = true;
		announce(timers, &release, event->time);
	}
	*timer = (struct timer){ TIMER_ARMED, kind, *setting, event->time, event->cpu };
	if (timers->owners.count == OPEN_MAX)
		map_clear(&timers->owners);
	*(int32_t *)map_insert(&timers->owners, MAP_KEY(setting->hrtimer)) = event->pid;
}

/* `trace-cmd report -R` prints the callback's name when a timer starts, and its address later. */
static bool has_callback_of(const struct timer *timer, const struct expiry *expiry)
{
	return timer->setting.function == expiry->function ||
	       (timer->kind != NAMELESS_TIMER && timer->setting.hrtimer == expiry->address &&
		expiry->function && kind_by_name(expiry->function) == NAMELESS_TIMER);
}

/* Some formats number timers anew now and then, so an address alone proves nothing. */
static bool fits(const struct timers *timers, const struct timer *timer,
		 const struct expiry *expiry)
{
	return timer && timer->state == TIMER_ARMED && is_live(timers, timer, expiry->time) &&
	       has_callback_of(timer, expiry) && timer->setting.softexpires <= expiry->now;
}

static void on_start_expired(void *state, const struct event *event)
{
	struct timers *timers = state;
	struct timer *timer = find_timer(timers_of(timers, event->pid),
					 EVENT_FIELDS(timer_expiry, event)->hrtimer);

	if (!timer || timer->state != TIMER_ARMED)
		return;
	/* With no clock known yet, all that is sure is that it was due. */
	if (!is_due_by(timers, timer, timer->armed))
		timer->offset = timer->armed - timer->setting.softexpires;
	if (timer->kind == INTERVAL_TIMER)
		timer->state = TIMER_UNNOTICED;
	else
		release_past(timers, timer, event->pid);
}

static void on_cancel(void *state, const struct event *event)
{
	struct timers *timers = state;
	struct timer *timer = find_timer(timers_of(timers, event->pid),
					 EVENT_FIELDS(timer_expiry, event)->hrtimer);

	/* Older kernels log this before each expiry too, from the interrupt. */
	if (!timer || timer->kind != SLEEP_TIMER || event->context != CONTEXT_TASK)
		return;
	if (is_due_by(timers, timer, timer->armed))
		release_past(timers, timer, event->pid);
	timer->state = TIMER_FREE;
}

static bool is_in_softirq(const struct timers *timers, const struct event *event)
{
	if (event->context != CONTEXT_UNKNOWN)
		return event->context != CONTEXT_HARDIRQ;

	const struct handler *handler = handler_around(timers, event);

	return handler && handler->is_soft;
}

static struct expiry *expiry_around(struct timers *timers, const struct event *event)
{
	return VECTOR_REACH(&timers->expiries, 2 * event->cpu + is_in_softirq(timers, event));
}

static void on_expiry(void *state, const struct event *event)
{
	struct timers *timers = state;
	const struct timer_expiry *fields = EVENT_FIELDS(timer_expiry, event);
	struct expiry *expiry = expiry_around(timers, event);
	int32_t pid;

	timers->has_expiries = true;
	expiry->is_open = fields->now >= 0 && fields->now <= TIME_MAX;
	if (!expiry->is_open)
		return;
	*expiry = (struct expiry){
		.is_open = true,
		.is_soft = is_in_softirq(timers, event),
		.pid = event->pid,
		.time = event->time,
		.function = fields->function,
		.address = fields->hrtimer,
		.now = fields->now,
		.offset = timer_clocks_offset(&timers->clocks, event->time, fields->now),
	};
	if (kind_of(timers, fields->function) == KERNEL_TIMER)
		return;

	struct timer *timer = timer_at(timers, fields->hrtimer, &pid);

	if (!fits(timers, timer, expiry))
		return;
	/* A sleep's timer is for the thread that armed it, even if that is not yet asleep. */
	if (timer->kind == SLEEP_TIMER) {
		release_thread(timers, expiry, timer, pid, event->time);
	} else if (wakes_threads(timers, timer)) {
		timer->state = TIMER_UNNOTICED;
		timer->offset = expiry->offset;
	}
}

/* The timer behind EXPIRY that PID waited for, or NULL. */
static struct timer *awaited_timer(const struct timers *timers, const struct expiry *expiry,
				   int32_t pid)
{
	int32_t armer;
	struct timer *timer = timer_at(timers, expiry->address, &armer), *found = NULL;
	struct thread_timers *thread = timers_of(timers, pid);

	/* One thread may arm a timerfd or a POSIX timer, and another wait for it. */
	if (timer && timer->state == TIMER_UNNOTICED && has_callback_of(timer, expiry))
		return is_live(timers, timer, expiry->time) ? timer : NULL;
	if (armer == pid && fits(timers, timer, expiry))
		return timer;
	for (size_t i = 0; thread && i < TIMERS_PER_THREAD; i++) {
		if (thread->at[i].kind != NAMELESS_TIMER && fits(timers, &thread->at[i], expiry) &&
		    (!found || thread->at[i].armed > found->armed))
			found = &thread->at[i];
	}
	return found;
}

const struct expiry *expiry_unless_stale(const struct interrupts *interrupts,
					 const struct expiry *expiry, const struct event *event)
{
	const struct handler *handler = expiry ? interrupts_current(interrupts, event) : NULL;

	return handler && handler->start > expiry->time ? NULL : expiry;
}

const struct expiry *timers_on_waking(struct timers *timers, int32_t pid, const struct event *event)
{
	struct expiry *expiry = expiry_around(timers, event);

	if (!expiry->is_open || expiry->pid != event->pid || event->context == CONTEXT_TASK)
		return NULL;
	if (!timers->has_contexts && !expiry_unless_stale(timers->interrupts, expiry, event))
		return NULL;
	/* Where nothing logs the end of a callback, only its first waking is surely its own. */
	expiry->is_open = timers->has_exits;
	if (expiry->release.pid != pid) {
		struct timer *timer = awaited_timer(timers, expiry, pid);

		if (timer)
			release_thread(timers, expiry, timer, pid, event->time);
	}
	return expiry;
}

const struct expiry *timers_expiry_around(const struct timers *timers, const struct event *event)
{
	size_t place = 2 * event->cpu + is_in_softirq(timers, event);
	const struct expiry *expiry =
		place < timers->expiries.count ? &timers->expiries.at[place] : NULL;

	if (!expiry || !expiry->is_open || expiry->pid != event->pid ||
	    event->context == CONTEXT_TASK || !timers->has_exits)
		return NULL;
	return expiry_unless_stale(timers->interrupts, expiry, event);
}

enum timer_evidence timers_show_cause(const struct timers *timers, const struct expiry *expiry,
				      int32_t pid, uint16_t slept_on, const struct event *event)
{
	/* A callback whose exit is missing cannot have outlasted its interrupt. */
	if (expiry && interrupts_last(timers->interrupts, event->cpu).end <= expiry->time &&
	    (timers->has_exits || expiry->release.pid == pid))
		return IN_TIMER_CALLBACK;
	if (timers->has_expiries)
		return expiry ? NO_TIMER_EVIDENCE : OUTSIDE_TIMER_CALLBACKS;
	/* A task sets its timer on the CPU where it falls asleep, and there it expires. */
	return slept_on != CPU_UNKNOWN && slept_on != event->cpu ? OUTSIDE_TIMER_CALLBACKS
								 : NO_TIMER_EVIDENCE;
}

static void on_expiry_end(void *state, const struct event *event)
{
	struct timers *timers = state;

	timers->has_exits = true;
	expiry_around(timers, event)->is_open = false;
}

/* No callback in a hard interrupt outlasts a switch, so its exit is missing. */
static void on_switch(void *state, const struct event *event)
{
	struct timers *timers = state;

	if (2U * event->cpu < timers->expiries.count)
		timers->expiries.at[2 * event->cpu].is_open = false;
}

static void on_gap(void *state, const struct event *event)
{
	struct timers *timers = state;

	gaps_add(&timers->gaps, event);
	VECTOR_REACH(&timers->expiries, 2 * event->cpu + 1)->is_open = false;
	on_switch(timers, event);
}

static void on_thread_exit(void *state, const struct slice *exit)
{
	struct timers *timers = state;
	struct thread_timers *thread = exit->thread ? exit->thread->timers : NULL;

	if (!thread)
		return;
	release_if_past(timers, thread, exit->task.pid);
	for (size_t i = 0; i < TIMERS_PER_THREAD; i++) {
		int32_t *owner = map_find(&timers->owners, MAP_KEY(thread->at[i].setting.hrtimer));

		if (owner && *owner == exit->task.pid)
			map_remove(&timers->owners, owner);
	}
	free(TAKE(exit->thread->timers));
}

const struct subscription timer_events[] = {
	{ &hrtimer_start, on_start },
	{ &hrtimer_start_expired, on_start_expired, .is_optional = true },
	{ &hrtimer_cancel, on_cancel },
	{ &hrtimer_expire_entry, on_expiry },
	{ &hrtimer_expire_exit, on_expiry_end },
	{ &sched_switch, on_switch, .is_optional = true },
	{ GAPS, on_gap },
	{ EXITS(on_thread_exit) },
	{ NULL },
};

/* A sleep comes before other timers, since the thread can do nothing else meanwhile. */
static const struct timer *next_timer(const struct timers *timers, int32_t pid, int64_t now)
{
	const struct thread_timers *thread = timers_of(timers, pid);
	const struct timer *next = NULL;

	for (size_t i = 0; thread && i < TIMERS_PER_THREAD; i++) {
		const struct timer *timer = &thread->at[i];

		if (timer->state != TIMER_ARMED || !is_live(timers, timer, now) ||
		    !wakes_threads(timers, timer))
			continue;
		if (timer->kind == SLEEP_TIMER)
			return timer;
		if (!next || timer->armed > next->armed)
			next = timer;
	}
	return next;
}

bool timers_are_set(const struct timers *timers, int32_t pid, int64_t now)
{
	return next_timer(timers, pid, now);
}

bool timers_next_release(const struct timers *timers, int32_t pid, int64_t now,
			 struct timer_release *ret)
{
	const struct timer *next = next_timer(timers, pid, now);

	if (!next)
		return false;

	struct timer timer = *next;

	if (is_due_by(timers, &timer, now))
		*ret = release_of(&timer, pid);
	else
		*ret = (struct timer_release){ pid, .latest = INT64_MAX, .armed = timer.armed,
					       .is_sleep = timer.kind == SLEEP_TIMER };
	return true;
}

void timers_finish(struct timers *timers)
{
	MAP_EACH(struct thread *, thread, &timers->threads->by_pid)
		release_if_past(timers, (*thread)->timers, (*thread)->pid);
}

void timers_init(struct timers *timers, const struct recording *recording, struct threads *threads,
		 const struct watchers *watchers, const struct interrupts *interrupts)
{
	*timers = (struct timers){ threads, watchers, interrupts, recording->has_contexts };
	timer_clocks_init(&timers->clocks, recording);
	map_init(&timers->owners, 1, sizeof(int32_t));
	map_init(&timers->waking_functions, 1, 0);
}

void timers_deinit(struct timers *timers)
{
	map_deinit(&timers->owners);
	map_deinit(&timers->waking_functions);
	free(timers->expiries.at);
}
