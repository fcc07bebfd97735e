from dataclasses import replace

import pytest
import yaml

from support.ticking import job_text
from watchclock.init.permissions import with_permissions
from watchclock.init.templates import load_template, template_names


@pytest.mark.parametrize("name", [name for name in template_names() if load_template(name).job])
def test_a_template_that_is_copied_by_hand_has_the_permissions_that_its_job_needs_and_no_more(name):
    assert with_permissions(load_template(name)) == load_template(name)


@pytest.mark.parametrize(
    ("name", "keys", "pulls"),
    [
        ("digest", "when: {pulls: }\noutbox: {comment: }", {"pull-requests": "write"}),
        ("agent", "when: {pulls: }\noutbox: {send: {run: cat}}", {"pull-requests": "read"}),
        ("agent", "outbox: {edit: {on: any, close: true}}", {"pull-requests": "write"}),
        ("agent", "outbox: {issue: }", {}),
    ],
)
def test_the_permissions_follow_the_job(name, keys, pulls):
    template = load_template(name)
    changed = with_permissions(replace(template, files=template.files | {template.job_path: job_text(keys)}))
    (job,) = yaml.safe_load(changed.files[changed.workflow_path])["jobs"].values()
    assert job["permissions"] == {"contents": "write", "issues": "write", **pulls}
