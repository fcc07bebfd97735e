"""Rewrites what is generated from the code: `python tools/generate.py`. With --check it only names what is stale."""

import argparse
import json
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "scripts"))

BLOCK = re.compile(r"(<!-- generated: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def with_tables(tables):
    """Each page of the docs, with its generated blocks filled."""
    pages = {str(path.relative_to(ROOT)): path.read_text(encoding="utf-8") for path in ROOT.glob("docs/**/*.md")}
    if unmatched := tables.keys() ^ {name for text in pages.values() for _, name, _ in BLOCK.findall(text)}:
        sys.exit(f"docs/ needs a `<!-- generated: NAME -->` block for each table. Add or remove: {sorted(unmatched)}")
    return {
        page: BLOCK.sub(lambda block: f"{block[1]}\n{tables[block[2]]}\n\n{block[3]}", text)
        for page, text in pages.items()
    }


def generated():
    from json_schemas import config_schema, job_schema
    from reference_tables import action_tables, check_tables, key_tables

    return {
        "schemas/job.schema.json": json.dumps(job_schema(), indent=2) + "\n",
        "schemas/config.schema.json": json.dumps(config_schema(), indent=2) + "\n",
        **with_tables(key_tables() | check_tables() | action_tables(ROOT)),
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
