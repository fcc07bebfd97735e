"""An article said `published: true` in the repository, but the service had refused it, and nobody knew for weeks."""

from support.service import Reply, Service, article, audit


def test_the_missing_article_is_named_until_it_is_online(project):
    project.write("articles/first.md", article(published="true"))
    project.write("articles/refused.md", article(published="true"))
    project.write("articles/draft.md", article(published="false"))
    project.commit("Publish")
    project.push()
    with Service() as service:
        check = {"url": service.url + "/articles/{{ slug }}", "each": "articles/*.md", "where": {"published": True}}
        service.pages["/articles/first"] = Reply(200)

        code, finding = audit(project, "url", check, now="2026-10-15")
        assert (code, finding["status"]) == (1, "failed")
        assert "articles/refused.md" in finding["summary"] and "draft" not in finding["summary"]

        service.pages["/articles/refused"] = Reply(200)
        assert audit(project, "url", check, now="2026-10-15")[0] == 0
