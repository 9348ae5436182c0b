#!/usr/bin/env python3
"""Holds what is written by hand to a running service: the API's examples, the alert rules and the dashboard.

scripts/check_api.py OPENAPI_JSON METRICS_TEXT
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator

ROOT = Path(__file__).parent.parent
USERS_OF_METRICS = [
    "deploy/prometheus-rules.yaml",
    "deploy/grafana-dashboard.json",
    "docs/monitoring.md",
]


def with_examples(node: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(node, dict):
        if "schema" in node and "example" in node:
            yield path, node
        for key, child in node.items():
            yield from with_examples(child, f"{path} {key}")


def wrong_examples(document: Any) -> Iterator[str]:
    examples = list(with_examples(document, ""))
    if not examples:
        yield "the document has no example"
    for path, media in examples:
        validator = Draft202012Validator(
            media["schema"] | {"components": document["components"]}
        )
        yield from (
            f"{path}: {error.message}"
            for error in validator.iter_errors(media["example"])
        )


def unknown_metrics(text: str) -> Iterator[str]:
    known = set(re.findall(r"^(?:# TYPE )?(trueshelf_\w+)", text, re.MULTILINE))
    for name in USERS_OF_METRICS:
        used = set(re.findall(r"trueshelf_\w+", (ROOT / name).read_text()))
        yield from (
            f"{name}: there is no metric {metric}" for metric in sorted(used - known)
        )


def main() -> None:
    document, metrics = (Path(name).read_text() for name in sys.argv[1:])
    problems = [*wrong_examples(json.loads(document)), *unknown_metrics(metrics)]
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main()
