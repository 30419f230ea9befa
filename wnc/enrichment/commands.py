"""`wnc enrich`."""

from typing import Annotated

import typer
from typer import Argument, Option


def enrich(
    folder: Annotated[str, Argument(metavar="DIR", help="A folder made by `wnc build`.")],
    contact: Annotated[
        str | None, Option(envvar="WNC_CONTACT", help="Your e-mail address or URL.")
    ] = None,
    api: Annotated[str | None, Option(help="The wiki's api.php, if not the sources' own.")] = None,
    topic_model: Annotated[
        str | None, Option(metavar="URL", help="The topic model, if not Wikimedia's.")
    ] = None,
) -> None:
    """Add articles' topics and editors' tenure to a corpus."""
    from wnc.enrichment.enrich import enrich_corpus

    edits = enrich_corpus(folder, contact, api, topic_model).manifest["enrichment"]["edits"]
    typer.echo(f"Enriched {edits['corpus']:,} edits, beside a baseline of {edits['baseline']:,}.")
