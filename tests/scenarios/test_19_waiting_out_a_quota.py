"""The service takes one book a week. A second book waited its turn, and the check rang every day of that week."""

from support.service import Reply, Service, audit


def test_the_wait_is_healthy_until_the_quota_no_longer_explains_it(project):
    project.commit("One book", {"books/one/config.yaml": "published: true\n"}, date="2026-10-01T00:00:00Z")
    project.commit("Another", {"books/two/config.yaml": "published: true\n"}, date="2026-10-03T00:00:00Z")
    project.push()
    runner = project.clone(depth=1)
    with Service() as service:
        service.pages["/books/one"] = Reply(200)
        plain = {"url": service.url + "/books/{{ slug }}", "each": "books/*/config.yaml"}
        patient = plain | {"grace": "8d", "grace_from": "previous"}

        assert audit(runner, "url", plain, now="2026-10-05")[0] == 1

        code, finding = audit(runner, "url", patient, now="2026-10-05")
        assert (code, finding["status"]) == (0, "waiting")
        assert finding["evidence"]["pages"][0]["waiting_until"] == "2026-10-09T00:00:00Z"

        assert audit(runner, "url", patient, now="2026-10-09")[0] == 1
