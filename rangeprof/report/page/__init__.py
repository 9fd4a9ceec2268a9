"""A result as one HTML file that works offline. The page builds itself from the JSON in it."""

import json
from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from ...model.profile import Profile
from . import profile as profile_data

_SHARED = "text", "dom", "timeline", "tree"


def _source(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _allowed(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


def page(data: dict[str, Any], *scripts: str) -> str:
    """Its policy lets it load nothing, and run no script but ours."""
    style = _source("page.css")
    script = '"use strict";\n' + "\n".join(_source(f"{name}.js") for name in (*_SHARED, *scripts))
    return Template(_source("page.html")).substitute(
        title=escape(data["title"]),
        policy=f"default-src 'none'; img-src data:; style-src {_allowed(style)}; "
        f"script-src {_allowed(script)}",
        style=style,
        script=script,
        data=json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
    )


def render(profile: Profile) -> str:
    return page(profile_data.describe(profile), "frame", "viewer", "details", "graphs", "profile")
