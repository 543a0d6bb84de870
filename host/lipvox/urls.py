"""URLs in messages, which end up in logs and bug reports."""

import re

#: The password before the host, which may hold any sign, or one among the parameters.
_SECRETS = re.compile(
    r"(\w\w:[/\\][/\\]?[^:/\\]*:).{0,500}(?=@)|([?&;/_](?:pass[a-z]*|pwd?|token|key)=)[^&]*", re.I
)


def masked(name: object) -> str:
    """A file, port or URL without its password."""
    return _SECRETS.sub(r"\1\2***", str(name))


def cause(url: str, error: Exception) -> str:
    """A library's reason, in brackets, unless it could quote part of a password."""
    return f" ({error})" if masked(url) == url else ""
