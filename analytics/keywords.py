"""Messages name a command's flags. In Python they name the keywords that stand for those."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from analytics.errors import UserError

_QUOTED = '"[^"]*"'
_FLAG = re.compile(
    # Quoted text is the user's own, and stays. A bare word is a value only if it ends its clause.
    rf"{_QUOTED}|(?<![\w-])--(?P<flag>[a-z][a-z0-9-]*)"
    rf"(?: (?P<quoted>{_QUOTED}(?: --(?P=flag) {_QUOTED})*)| (?P<word>\w+)(?=[.,;)]|$))?"
)


def _keyword(found: re.Match[str]) -> str:
    if not found["flag"]:
        return found[0]
    values = [f'"{found["word"]}"'] if found["word"] else re.findall(_QUOTED, found["quoted"] or "")
    value = f"[{', '.join(values)}]" if values[1:] else "".join(values)
    # Python has taken the word "from".
    name = "origin" if found["flag"] == "from" else found["flag"].replace("-", "_")
    return f"{name}={value}"


def for_keywords(message: str) -> str:
    """`--event-value "dead"` becomes `event_value="dead"`."""
    return _FLAG.sub(_keyword, message).replace("`cutline fit`", "`analytics.fit`")


@contextmanager
def worded_for_keywords() -> Iterator[None]:
    """Rewords a `UserError` on its way out. It decorates a function too."""
    try:
        yield
    except UserError as error:
        error.args = (for_keywords(str(error)),)
        raise
