"""Every error that ends a command. Each gives the fault and the next step, and is caught once, in the command line."""

REDO = "The next attempt does the work again, on the new files."  # The remedy for work that no longer fits.


class WatchclockError(Exception):
    exit_code = 1

    def __init__(self, fault: str, remedy: str = "") -> None:
        super().__init__(f"{fault} {remedy}".strip())
        self.fault = fault
        self.remedy = remedy


class UsageError(WatchclockError):
    """Something that the user typed or configured is wrong. Trying again will not help."""

    exit_code = 2


class CannotLook(WatchclockError):
    """The evidence was out of reach, so nothing is known: neither good nor bad."""

    exit_code = 3


class GitError(CannotLook):
    """git failed. `output` is what it said, without secrets."""

    def __init__(self, fault: str, remedy: str = "", *, output: str = "") -> None:
        super().__init__(fault, remedy)
        self.output = output


class GitHubError(CannotLook):
    """The API refused or did not answer. `status` is 0 when there was no reply."""

    def __init__(self, fault: str, remedy: str = "", *, status: int = 0, message: str = "") -> None:
        super().__init__(fault, remedy)
        self.status = status
        self.message = message


class PublishError(WatchclockError):
    """Finished work did not reach the remote. `final` means that the same changes can never be published."""

    def __init__(self, fault: str, remedy: str = "", *, final: bool = False) -> None:
        super().__init__(fault, remedy)
        self.final = final
