"""One machine's way to GitHub. Every call takes time on the simulated clock, and can go wrong."""

from campaign.rates import LAG_SECONDS, LONG_LAG_SECONDS, RETRY_AFTER_SECONDS
from watchclock.base.errors import GitError


class Crash(BaseException):
    """The runner is gone. No handler in the product may catch this."""


class Link:
    """`step` is where the runner can crash or freeze."""

    def __init__(self, world, step, *, may_write=True):
        self.world = world
        self.faults = 0
        self._step = step
        self._may_write = may_write
        self._is_dead = False

    def strikes(self, fault):
        struck = self.world.strikes(fault)
        self.faults += struck
        return struck

    def fetch(self, read):
        answer = self.travel(read)
        if self.strikes("failed_fetch"):
            raise GitError("git fetch failed (HTTP 502).")
        return answer

    def push(self, name, write):
        lands, is_answered = self.fate_of_push()
        answer = self.write(name, write if lands else lambda: None)
        if not is_answered:
            raise GitError("git push failed (the remote end hung up).")
        return answer

    def fate_of_push(self):
        """Whether it lands, and whether git hears so."""
        if self.strikes("server_error"):
            return self.world.random.random() < 0.5, False
        return True, not self.strikes("lost_reply")

    def send(self, method, path, query, body):
        """A transport for the real client."""

        def request():
            self._arrange_faults(method)
            reply = self.world.request(method, path, query, body)
            self.world.github.faults.clear()
            return reply

        noun = next(word for word in reversed(path.split("/")) if not word.isdigit())
        return self.travel(request) if method == "GET" or noun == "graphql" else self.write(f"{method} {noun}", request)

    def _arrange_faults(self, method):
        world, faults = self.world, self.world.github.faults
        if self.strikes("lost_reply"):
            faults.lose_reply(method, "")
        if method == "POST":
            faults.lag(method, "", seconds=self.lag())
        if self.strikes("rate_limit"):
            faults.rate_limit(method, "", retry_after=world.random.randint(*RETRY_AFTER_SECONDS))
        elif self.strikes("server_error"):
            faults.fail(method, "", applied=world.random.random() < 0.5)

    def lag(self):
        """For how many seconds something new stays out of GitHub's lists."""
        if self.strikes("long_lag"):
            return self.world.random.uniform(*LONG_LAG_SECONDS)
        return self.world.random.uniform(*LAG_SECONDS) if self.world.strikes("lag") else 0

    def write(self, name, write):
        if not self._may_write:
            self.world.fail(f"The work job, whose token only reads, tried a {name}.")
        self.step(f"before {name}")
        answer = self.travel(write)
        self.step(f"after {name}")
        return answer

    def step(self, name):
        try:
            self._stay_dead()
            self._step(name)
        except Crash:
            self._is_dead = True
            raise

    def travel(self, action):
        """Other runners act while the request is on its way there, and while the answer is on its way back."""
        self._stay_dead()
        self.world.clock.sleep(self.world.random.uniform(0.1, 1))
        answer = action()
        self.world.clock.sleep(self.world.random.uniform(0.1, 1))
        return answer

    def _stay_dead(self):
        """The product's `finally` blocks still run after a crash. They must reach nothing."""
        if self._is_dead:
            raise Crash
