"""The people who may direct a job: those with write access."""

from watchclock.system.github.accounts import has_write_access, is_app
from watchclock.system.github.alert_token import alert_client
from watchclock.system.site import Site


class Writers:
    """An app is never one of them. GitHub is asked once about each name."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._known: dict[str, bool] = {}

    def __contains__(self, login: str) -> bool:
        if login not in self._known:
            is_person = bool(login) and not is_app(login)
            self._known[login] = is_person and has_write_access(alert_client(self._site), login)
        return self._known[login]
