"""`wnc explain`."""

from typing import Annotated

from typer import Argument


def explain(
    folder: Annotated[str, Argument(metavar="DIR", help="A folder made by `wnc build`.")],
    rev_id: Annotated[int, Argument(min=0, max=2**63 - 1, help="The id of a revision.")],
) -> None:
    """Show a revision's diff, and what each rule made of it."""
    from rich.console import Console

    from wnc.mining import explain as replay

    console = Console(soft_wrap=True)
    for text in replay.explain(folder, rev_id):
        console.print(text)
