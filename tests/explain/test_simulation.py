"""explain against a simulated scheduler, with the whole recording and with parts of it removed."""
import os

from model.scheduler import STEP, Cause, Scheduler
from tablecase import TableCase

SEEDS = range(int(os.environ.get("FTALLY_SEEDS", 4)))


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
        """Returns the number of steps that are unknown. All others must be right."""
        unknown = 0
        for task in scheduler.tasks[:3]:
            for step, found in enumerate(self.causes(scheduler, task)):
                unknown += found.cause == "unknown"
                if found.cause != "unknown":
                    self.assertEqual(found, scheduler.cause(task, step, **view), f"{task.comm} at step {step}")
        return unknown

    def test_every_culprit_and_chain_is_the_simulations(self):
        seen = set()
        for seed in SEEDS:
            with self.subTest(seed=seed):
                scheduler = Scheduler(seed)
                self.assertEqual(self.compare(scheduler), 0)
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

    def assert_partly_unknown(self, damage, **view):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                scheduler = Scheduler(seed)
                damage(scheduler)
                self.assertTrue(0 < self.compare(scheduler, **view) < 3 * scheduler.steps)

    def test_lost_events(self):
        self.assert_partly_unknown(lambda scheduler: scheduler.lose_stretches(6))

    def test_single_switches_and_wakings_that_are_missing_without_a_sign(self):
        self.assert_partly_unknown(lambda scheduler: scheduler.remove(("sched_switch", "sched_waking"), every=37))

    def test_no_wakings(self):
        self.assert_partly_unknown(lambda scheduler: scheduler.remove(("sched_waking",)))

    def test_no_timers(self):
        self.assert_partly_unknown(lambda scheduler: scheduler.remove(("hrtimer_",)))

    def test_no_interrupts(self):
        self.assert_partly_unknown(lambda scheduler: scheduler.remove(("irq_",)), sees_irqs=False)
