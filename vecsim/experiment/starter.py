"""A shipped scenario as text that works from any folder, comments and all."""

import json
import os
import re

from vecsim.errors import InputError, suggest
from vecsim.scenario.loading import load, shipped


def starter_text(name: str) -> str:
    sources = shipped()
    if (source := sources.get(name.casefold().removesuffix(".yaml"))) is None:
        raise InputError(f"no shipped scenario is called '{name}'; {suggest(name, sources)}")
    text = re.sub(r"^(extends: *\S+)\.yaml", r"\1", source.read_text("utf-8"), flags=re.MULTILINE)
    for file in {file for point in load(source).points for file in point.settings.files()}:
        relative = re.escape(os.path.relpath(file, source.resolve().parent).replace(os.sep, "/"))
        outside_comments = re.compile(rf"(#.*)|(?<=[ \[]){relative}(?=[\s,\]}}]|$)")
        quoted = json.dumps(str(file), ensure_ascii=False)
        text = outside_comments.sub(lambda found, path=quoted: found[1] or path, text)  # type: ignore[misc]
    return text
