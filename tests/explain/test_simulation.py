"""explain against a simulated scheduler, with the whole recording and with parts of it removed."""
import os

from model.scheduler import STEP, Cause, Scheduler, Sleep
from tablecase import TableCase

SEEDS = range(int(os.environ.get("FTALLY_SEEDS", 4)))


def steps_where(scheduler, holds):
    return {(task, step) for task in scheduler.tasks[:3] for step in range(scheduler.steps) if holds(task, step)}


def stretch_around(scheduler, step, value_in):
    """The times at which VALUE_IN(moment) took the value that it has at STEP, and lost it."""
    history, first, last = scheduler.history, step, step
    while first >= 0 and value_in(history[first]) == value_in(history[step]):
        first -= 1
    while last < len(history) and value_in(history[last]) == value_in(history[step]):
        last += 1
    return scheduler.time(first + 1), scheduler.time(last)


def evidence(scheduler, task, step):
    """What the cause at STEP is read from, as (pid or None, CPU or None, start, end).

    For each task in the chain, that is its time on or off a CPU, from one of its switches to the next. On the
    CPU that the last one needs, it is the time between two switches.
    """
    for each in scheduler.chain(task, step):
        yield each.pid, None, *stretch_around(scheduler, step, lambda moment: each in moment.current)
    if (cpu := scheduler.needed_cpu(task, step)) is not None:
        yield None, cpu, *stretch_around(scheduler, step, lambda moment: moment.current[cpu])


class Simulation(TableCase):
    command = "explain"

    def causes(self, scheduler, task):
        """For each step, what explain says of its middle. The pieces must tile the stall."""
        self.trace, causes, at = scheduler.trace, [], scheduler.time(0)
        for row in self.rows("--pid", task.pid, "--from", "1", "--length", f"{scheduler.steps * STEP}ns",
                             "--format", "csv"):
            self.assertEqual(row["start_ns"], at)
            self.assertGreater(row["duration_ns"], 0)
            at += row["duration_ns"]
            while scheduler.time(len(causes)) + STEP // 2 < at:
                causes.append(Cause(row["cause"], row["culprit_comm"], tuple(map(int, str(row["chain"]).split(">")))))
        self.assertEqual(at, scheduler.time(scheduler.steps))
        return causes

    def compare(self, scheduler, **view):
        """Returns the (task, step) that are unknown. All others must be right."""
        unknown = set()
        for task in scheduler.tasks[:3]:
            for step, found in enumerate(self.causes(scheduler, task)):
                if found.cause == "unknown":
                    unknown.add((task, step))
                else:
                    self.assertEqual(found, scheduler.cause(task, step, **view), f"{task.comm} at step {step}")
        return unknown

    def test_every_culprit_and_chain_is_the_simulations(self):
        seen = set()
        for seed in SEEDS:
            with self.subTest(seed=seed):
                scheduler = Scheduler(seed)
                self.assertEqual(self.compare(scheduler), set())
                seen |= {scheduler.cause(scheduler.tasks[0], step) for step in range(scheduler.steps)}
        self.assertEqual({cause.cause for cause in seen}, {"running", "preempted", "irq", "idle", "timer", "io"})
        self.assertGreater(max(len(cause.chain) for cause in seen), 3)

    def test_no_piece_depends_on_how_the_timeline_is_cut(self):
        for seed in SEEDS:
            scheduler = Scheduler(seed)
            scheduler.lose_stretches(3)
            self.trace = scheduler.trace
            for choice in ("--pid", 500), ("--of", "states", "--longer-than", "5us"):
                for form in "csv", "text":
                    whole = self.ftally(*choice, "--format", form).out
                    self.assertGreater(whole.count("\n"), 10)
                    self.assertEqual(self.ftally(*choice, "--format", form,
                                                 env=os.environ | {"FTALLY_SPILL_EARLY": "1"}).out, whole)

    def schedulers(self):
        return map(Scheduler, SEEDS)

    def assert_unknown_where(self, scheduler, must, may=None, **view):
        """A step is unknown if MUST(task, step) holds, and only if MAY does, which by default is the same."""
        unknown, least = self.compare(scheduler, **view), steps_where(scheduler, must)
        most = steps_where(scheduler, may) if may else least
        self.assertTrue(unknown, f"seed {scheduler.seed}: the damage hides nothing")
        self.assertEqual(sorted(least - unknown)[:5], [], f"seed {scheduler.seed}: these cannot be known")
        self.assertEqual(sorted(unknown - most)[:5], [], f"seed {scheduler.seed}: these lack no evidence")

    def test_lost_events_hide_only_what_overlaps_them(self):
        for scheduler in self.schedulers():
            gaps = scheduler.lose_stretches(6)

            def needs_a_cpu_in_its_gap(task, step):
                return any(gap.cpu == scheduler.needed_cpu(task, step) and gap.start <= scheduler.time(step) and
                           scheduler.time(step + 1) <= gap.end for gap in gaps)

            def overlaps_a_gap(task, step):
                return any(cpu in (None, gap.cpu) and gap.start <= end and start <= gap.end
                           for _, cpu, start, end in evidence(scheduler, task, step) for gap in gaps)
            self.assert_unknown_where(scheduler, needs_a_cpu_in_its_gap, overlaps_a_gap)

    def test_a_switch_or_waking_that_is_missing_without_a_sign_hides_only_what_rests_on_it(self):
        for scheduler in self.schedulers():
            missing = scheduler.remove(("sched_switch", "sched_waking"), every=37)

            def lacks(record, pid, cpu, start, end):
                pids = [record.fields.get(name, -1) for name in ("pid", "prev_pid", "next_pid")]
                return start <= record.time <= end and (pid in pids or cpu == record.cpu and "pid" not in record.fields)

            def sleeps_until_a_missing_waking(task, step):
                start, end = stretch_around(scheduler, step, lambda moment: task in moment.current)
                return any(record.fields.get("pid") == task.pid and start <= scheduler.time(step) < record.time <= end
                           for record in missing)

            def lacks_evidence(task, step):
                return any(lacks(record, *each) for each in evidence(scheduler, task, step) for record in missing)
            self.assert_unknown_where(scheduler, sleeps_until_a_missing_waking, lacks_evidence)

    def test_without_wakings_all_from_a_sleep_to_the_next_run_is_unknown(self):
        for scheduler in self.schedulers():
            scheduler.remove(("sched_waking",))
            self.assert_unknown_where(
                scheduler, lambda task, step: scheduler.state(task, step) in ("sleeping", "blocked", "woken"))

    def assert_sleeps_are_unknown(self, prefix, on_timer, **view):
        for scheduler in self.schedulers():
            def ends_in_such_a_sleep(task, step):
                place = scheduler.last_place(task, step)
                return isinstance(place, Sleep) and (place.due is not None) == on_timer
            scheduler.remove((prefix,))
            self.assert_unknown_where(scheduler, ends_in_such_a_sleep, **view)

    def test_without_timers_the_sleeps_on_a_timer_are_unknown(self):
        self.assert_sleeps_are_unknown("hrtimer_", on_timer=True)

    def test_without_interrupts_the_sleeps_until_a_devices_interrupt_are_unknown(self):
        self.assert_sleeps_are_unknown("irq_", on_timer=False, sees_irqs=False)
