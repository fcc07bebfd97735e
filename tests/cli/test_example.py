import shutil

from support.project import ROOT
from support.ticking import day, kinds, said, tick


def test_the_readmes_example_needs_no_key_and_can_fail(project):
    assert "python scripts/run.py examples/hello.md" in (ROOT / "README.md").read_text()
    shutil.copy(ROOT / ".gitignore", project.path)
    text = (ROOT / "examples" / "hello.md").read_text()
    project.write("examples/hello.md", text)
    assert [said(tick(project, day(1), job="examples/hello.md")) for _ in range(2)] == ["delivered", "skip done"]
    assert kinds(project.ledger("hello", local=True)) == ["claim", "settle"]
    assert said(tick(project, day(2), job="examples/hello.md")) == "delivered"

    project.write("examples/hello.md", text.replace("git log", "true # git log"))
    assert said(tick(project, day(3), job="examples/hello.md")) == "failed missing-artifact"
