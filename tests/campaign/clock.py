"""Simulated time. Each process is a thread, and only the one whose turn it is runs, so a seed repeats exactly."""

import heapq
import itertools
import threading
from datetime import timedelta


class Clock:
    def __init__(self, start, around):
        self._around = around  # Gives the context in which the processes run.
        self._now = self._horizon = start
        self._queue = []  # (when, order of arrival, what wakes the process)
        self._arrivals = itertools.count()
        self._turn_ended = threading.Semaphore(0)
        self._errors = []

    def now(self):
        return self._now

    def start(self, at, process):
        def live():
            try:
                process()
            except Exception as error:
                self._errors.append(error)
            finally:
                self._turn_ended.release()

        self._wake(at, lambda: threading.Thread(target=live, daemon=True).start())

    def sleep(self, seconds):
        """Lets every process that is due in the meantime go first."""
        until = self._now + timedelta(seconds=seconds)
        if until <= self._horizon and not (self._queue and self._queue[0][0] <= until):
            self._now = until
            return
        woken = threading.Semaphore(0)
        self._wake(until, woken.release)
        self._turn_ended.release()
        woken.acquire()

    def run_until(self, horizon):
        self._horizon = horizon
        with self._around():
            while self._queue and self._queue[0][0] <= horizon:
                self._now, _, wake = heapq.heappop(self._queue)
                wake()
                self._turn_ended.acquire()
                if self._errors:
                    raise self._errors.pop()
        self._now = horizon

    def run_for(self, **duration):
        self.run_until(self._now + timedelta(**duration))

    def _wake(self, at, wake):
        heapq.heappush(self._queue, (at, next(self._arrivals), wake))
