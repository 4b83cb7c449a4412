"""Making a study as a draft and moving it in whole, so that a failure damages nothing."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import Timeout

from analytics.errors import UserError
from analytics.studies import folder
from analytics.studies.store import Study
from analytics.wording import listed


def _check_place(path: Path) -> None:
    folder.clear_hidden_drafts(path.resolve())
    folder.recover(path)
    empty = path.is_dir() and all(entry.name == folder.UNFINISHED for entry in path.iterdir())
    if path.exists() and not (empty or folder.is_study(path)):
        raise UserError(
            f'"{path}" already exists and is not a study, so it is left as it is. '
            "Choose a new folder."
        )


def _keep_earlier(place: Path, draft: Path) -> str:
    """Carry over what still applies. If anything does not, copy the study, and say so."""
    # Imported late: it loads numba, which storing a first cohort does not need.
    from analytics.studies.keeping import carry_over

    lost = carry_over(Study(place), Study(draft))
    lost += ["the copy of its table, for refits in the browser" for _ in folder.kept_table(place)]
    if lost:
        copy = folder.keep_copy(place, folder.own_files(place))
        return (
            f"No longer part of this study: {listed(lost, 20)}. The earlier study is kept, "
            f'with its patients\' data, in "{copy}". Delete that folder when you no longer need it.'
        )
    return ""


@contextmanager
def drafting(path: Path, note: Callable[[str], None] = warnings.warn) -> Iterator[Path]:
    """An empty folder that becomes the study at `path` if the block ends well, and else vanishes.

    Files that people put in an earlier study's folder stay there.
    """
    _check_place(path)
    place, is_new = path.resolve(), not path.exists()
    try:
        place.mkdir(mode=0o700, parents=True, exist_ok=True)
        with folder.swapping_in(place) as draft:
            yield draft
            with suppress(PermissionError):
                place.chmod(0o700)
            loss = _keep_earlier(place, draft) if folder.is_study(place) else ""
    except Timeout:
        raise UserError(f'Another fit of "{path}" is running. Wait until it ends.') from None
    except OSError as error:
        raise UserError(f'The study cannot be written to "{path}": {error.strerror}.') from error
    finally:
        if is_new:
            with suppress(OSError):
                place.rmdir()
    if loss:
        note(loss)
