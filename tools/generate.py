"""Rewrites what is generated from the code: `python tools/generate.py`. With --check it only names what is stale."""

import argparse
import json
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "scripts"))

BLOCK = re.compile(r"(<!-- generated: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def with_tables(page, tables):
    text = (ROOT / page).read_text(encoding="utf-8")
    if unmatched := tables.keys() ^ {name for _, name, _ in BLOCK.findall(text)}:
        sys.exit(f"{page} needs one `<!-- generated: NAME -->` block for each table. Mend: {sorted(unmatched)}")
    return BLOCK.sub(lambda block: f"{block[1]}\n{tables[block[2]]}\n\n{block[3]}", text)


def generated():
    from json_schemas import config_schema, job_schema
    from reference_tables import action_tables, key_tables

    return {
        "schemas/job.schema.json": json.dumps(job_schema(), indent=2) + "\n",
        "schemas/config.schema.json": json.dumps(config_schema(), indent=2) + "\n",
        "docs/actions.md": with_tables("docs/actions.md", action_tables(ROOT)),
        "docs/job-keys.md": with_tables("docs/job-keys.md", key_tables()),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file is stale")
    check = parser.parse_args().check
    stale = {
        name: text
        for name, text in generated().items()
        if not (ROOT / name).exists() or (ROOT / name).read_text(encoding="utf-8") != text
    }
    if check and stale:
        sys.exit(f"Stale: {', '.join(stale)}. Run `python tools/generate.py`.")
    for name, text in stale.items():
        (ROOT / name).write_text(text, encoding="utf-8")
        print(f"Wrote {name}")


if __name__ == "__main__":
    main()
