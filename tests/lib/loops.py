"""A control loop whose last cycle, or whose recording, goes wrong in some way."""
from typing import Any

from realtime import RealTimeTrace
from tablecase import MOTOR
from tracegen import IDLE, MS, S, US

PERIOD = 10 * MS


class Loop(RealTimeTrace):
    """MOTOR is released every 10 ms from 1 s on, and starts 50 us later. `release` is the latest release."""

    def __init__(self, function: str = "hrtimer_wakeup", **options: Any) -> None:
        super().__init__(**options)
        self.function, self.release, self.now = function, S - PERIOD, S - MS
        self.switch(self.now - US, IDLE, MOTOR)

    def rest(self) -> None:
        """It waits for its next release. A timerfd has been set again at the start of the cycle."""
        if self.function == "hrtimer_wakeup" or self.release < S:
            self.arm(self.now, MOTOR, self.release + PERIOD, function=self.function)
        self.switch(self.now + US, MOTOR, IDLE)
        self.release += PERIOD

    def start(self) -> "Loop":
        self.rest()
        self.expire(self.release + 30 * US, MOTOR, function=self.function)
        self.now = self.release + 50 * US
        self.switch(self.now, IDLE, MOTOR)
        if self.function != "hrtimer_wakeup":
            self.arm(self.now + US, MOTOR, self.release + PERIOD, function=self.function)
        return self

    def cycles(self, count: int, work: int = MS) -> "Loop":
        for _ in range(count):
            self.start()
            self.now += work
        return self

    def overrun(self, work: int) -> "Loop":
        """One cycle that ends after the next release, which is skipped."""
        self.cycles(1, work)
        self.release += work // PERIOD * PERIOD
        return self

    def gap(self, start: int, end: int, cpu: int = 1) -> None:
        self.tick(start, cpu)
        self.lose(start + 1, cpu, count=1)
        self.tick(end, cpu)

    def leave(self, state: str, until: int) -> "Loop":
        """The thread leaves its CPU in STATE, and the recording ends UNTIL after its latest release."""
        self.switch(self.now, MOTOR, IDLE, state=state)
        self.tick(self.release + until)
        return self
