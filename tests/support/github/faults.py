"""Ways for a request to go wrong: scripted for matching requests, or drawn at seeded rates."""

import math
import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from http import HTTPStatus

from support.github.records import Lag
from support.github.routing import Refusal

ALWAYS = math.inf


@dataclass
class Script:
    method: str
    pattern: str
    effect: Callable
    times: float = 1
    after: int = 0

    def fires(self, request):
        if self.method not in ("*", request.method) or not re.search(self.pattern, request.path):
            return False
        self.after -= 1
        return -self.times <= self.after < 0


class Faults:
    """An effect takes a request and the function that would answer it, and returns the reply."""

    def __init__(self, now):
        self._now = now
        self.clear()

    def clear(self):
        self._scripts = []
        self._rates = {}

    def fail(self, method, pattern, status=502, message=None, applied=False, **count):
        """Answers with an error. With `applied`, the write happens all the same."""
        self._scripts.append(Script(method, pattern, _failure(status, message, applied), **count))

    def rate_limit(self, method, pattern, status=403, retry_after=None, reset_in=None, **count):
        """`reset_in` seconds gives the primary limit. Otherwise it is the secondary one, with `retry_after` or not."""
        self._scripts.append(Script(method, pattern, self._limit(status, retry_after, reset_in), **count))

    def lose_reply(self, method, pattern, **count):
        self._scripts.append(Script(method, pattern, _loss, **count))

    def lag(self, method, pattern, lists=0, seconds=0, **count):
        self._scripts.append(Script(method, pattern, self._delay(lists, seconds), **count))

    def before(self, method, pattern, action, **count):
        """Calls `action()` just before the request is answered: somebody else got there first."""

        def effect(request, answer):
            action()
            return answer()

        self._scripts.append(Script(method, pattern, effect, **count))

    def randomize(self, seed, fail=0, rate_limit=0, lose_reply=0, lag=0, lag_lists=0, lag_seconds=10, retry_after=1):
        """Gives each REST request these chances. Half of the failed writes happen all the same."""
        self._random = random.Random(seed)
        self._rates = {
            self._delay(lag_lists, lag_seconds): lag,
            _failure(502, None, applied=False): fail / 2,
            _failure(504, None, applied=True): fail / 2,
            self._limit(429, retry_after, None): rate_limit,
            _loss: lose_reply,
        }

    def apply(self, request, answer, by_chance=True):
        """The reply to `request`, after every fault that strikes it."""
        effects = [script.effect for script in self._scripts if script.fires(request)]
        if by_chance:
            effects += [effect for effect, rate in self._rates.items() if self._random.random() < rate]

        def through(remaining):
            return remaining[0](request, lambda: through(remaining[1:])) if remaining else answer()

        return through(effects)

    def _limit(self, status, retry_after, reset_in):
        def effect(request, answer):
            if reset_in is None:
                headers = {} if retry_after is None else {"retry-after": str(retry_after)}
                return Refusal(status, "You have exceeded a secondary rate limit.", headers=headers).reply
            headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(self._now().timestamp() + reset_in))}
            return Refusal(status, "API rate limit exceeded for installation.", headers=headers).reply

        return effect

    def _delay(self, lists, seconds):
        def effect(request, answer):
            request.lag = Lag(lists, self._now() + timedelta(seconds=seconds))
            return answer()

        return effect


def _failure(status, message, applied):
    def effect(request, answer):
        if applied:
            answer()
        return Refusal(status, message or HTTPStatus(status).phrase).reply

    return effect


def _loss(request, answer):
    reply = answer()
    reply.lost = True
    return reply
