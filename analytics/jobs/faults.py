"""Describing a fault for a log. An exception's message can quote a patient, so it is left out."""

from traceback import walk_tb


def describe(error: BaseException) -> str:
    """The kind of each exception in the chain and the lines it passed through."""
    lines, seen = [], set()
    link: BaseException | None = error
    while link and id(link) not in seen:
        seen.add(id(link))
        lines.append(f"{type(link).__module__}.{type(link).__qualname__}")
        lines += [
            f"  {frame.f_code.co_filename}:{line} in {frame.f_code.co_name}"
            for frame, line in walk_tb(link.__traceback__)
        ]
        link = link.__cause__ or link.__context__
    return "\n".join(lines)
