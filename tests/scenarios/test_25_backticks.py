"""A shell ate the prompt's backticks."""

import subprocess

PROMPT = "Explain `touch eaten` and $(touch eaten) to $READER; it's # 1 on the list, 日本語で。"


def test_without_watchclock_the_shell_runs_them(project, claude, model):
    command = f'claude -p "{PROMPT}" < /dev/null'
    subprocess.run(["sh", "-c", command], cwd=project.path, env=project.env | claude.env, capture_output=True)
    assert "Explain  and  to ;" in model.requests[0].prompt
    assert (project.path / "eaten").exists()


def test_the_model_gets_the_prompt_as_typed(project, claude, model):
    project.job("teach", PROMPT)
    project.watchclock("run", "teach", env=claude.env)
    assert PROMPT in model.requests[0].prompt
    assert not (project.path / "eaten").exists()


def test_a_dry_run_shows_it_and_spends_nothing(project, claude, model):
    project.job("teach", PROMPT)
    result = project.watchclock("run", "teach", "--dry-run", env=claude.env, json=False)
    assert PROMPT in result.stdout
    assert (result.code, model.requests) == (0, [])
