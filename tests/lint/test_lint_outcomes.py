"""Which later steps count as a check of the work, and which as word of a failure."""

import pytest

from support.linting import ALERT, CHECK, rules

SCRIPT = "uses: actions/github-script@v7\nwith:\n  script: "
CHECKS = {
    "run: git diff --quiet && { echo nothing; false; }": True,
    "run: '! git diff --quiet'": True,
    "run: curl -s https://example.com | grep today": True,
    "run: ci/after.sh": True,
    "run: |\n  python - <<END\n  if not found: sys.exit(1)\n  END": True,
    f"{SCRIPT}if (!found) core.setFailed('none')": True,
    f"{SCRIPT}if (!found) throw new Error('none')": True,
    "if: steps.look.outcome == 'failure'\nrun: exit 1": True,
    "if: steps.claude.outputs.conclusion != 'success'\nrun: exit 1": False,
    "run: git add tests/ && git commit -m Work": False,
    "run: git checkout -b security-audit && git push origin security-audit": False,
    "run: git diff --exit-code || git commit -am Work": False,
    "run: git push || exit 1": False,
    "run: |\n  for n in 1 2; do git push && exit 0; git pull; done\n  exit 1": False,
    "name: Check for changes\nrun: if ! git diff --quiet; then git commit -am Work; fi": False,
    "name: Upload the audit\nuses: actions/upload-artifact@v7": False,
}
ALERTS = {
    "if: failure()\nuses: ./.github/actions/page-someone": True,
    "if: failure()\nuses: acme/comment-pull-request@v1": True,
    "if: always()\nrun: curl -d ${{ job.status }} $URL || true": True,
    "if: always()\nuses: acme/watchclock/actions/alert@v1": True,
    "run: watchclock audit --expect '[pr]' --alert": True,
    "uses: acme/watchclock/actions/alert@v1": False,
    "run: watchclock audit --expect '[pr]'": False,
    "uses: acme/watchclock/actions/audit@v1\nwith: {alert: false}": False,
    "if: failure()\nrun: jq . log.json": False,
    "if: failure()\nrun: docker compose logs": False,
    "if: always()\nrun: gh issue list | tee -a $GITHUB_STEP_SUMMARY": False,
}


def step(text):
    return "      - " + text.replace("\n", "\n        ") + "\n"


@pytest.mark.parametrize(("text", "checks"), CHECKS.items())
def test_a_check_can_fail_for_want_of_work(tmp_path, text, checks):
    changes = [(CHECK, step(text)), ("action@v1\n", "action@v1\n        id: claude\n")]
    assert rules(tmp_path, *changes, files={"ci/after.sh": "[ -s a ]"}) == ([] if checks else ["no-audit"])


@pytest.mark.parametrize(("text", "tells"), ALERTS.items())
def test_an_alert_reaches_a_person(tmp_path, text, tells):
    assert rules(tmp_path, (ALERT, step(text))) == ([] if tells else ["no-alert"])


@pytest.mark.parametrize(("needs", "expected"), [("work", []), ("[]", ["no-alert"])])
def test_an_alert_in_another_job_must_wait_for_claudes(tmp_path, needs, expected):
    jobs = f"  build: {{needs: {needs}}}\n  tell: {{needs: build, if: failure(), steps: [{{uses: a/slack@v1}}]}}\n"
    assert rules(tmp_path, (ALERT, jobs)) == expected


@pytest.mark.parametrize(("followed", "expected"), [("Nightly", []), ("CI", ["no-alert"])])
def test_an_alert_may_live_in_a_workflow_that_follows(tmp_path, followed, expected):
    job = "{if: github.event.workflow_run.conclusion == 'failure', steps: [{uses: a/slack@v1}]}"
    files = {".github/workflows/tell.yml": f"on:\n  workflow_run: {{workflows: [{followed}]}}\njobs:\n  tell: {job}\n"}
    assert rules(tmp_path, (ALERT, ""), ("on:", "name: Nightly\non:"), files=files) == expected
