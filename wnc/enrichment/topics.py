"""An article's topics, from Wikimedia's outlink topic model."""

from collections.abc import Iterator, Sequence

from wnc.history.api import Lane

TOPIC_MODEL = "https://api.wikimedia.org/service/lw/inference/v1/models/outlink-topic-model:predict"
_THRESHOLD = 0.5


def ask_topics(
    model: Lane, language: str, page_ids: Sequence[int]
) -> Iterator[tuple[int, list[str] | None]]:
    """The likeliest topic first. A page that the model does not know has None."""
    for page_id in page_ids:
        question = {"lang": language, "page_id": page_id, "threshold": _THRESHOLD}
        prediction = model.request("POST", json=question, tolerate=(400, 404)).get("prediction")
        if prediction is None:
            yield page_id, None
            continue
        results = sorted(prediction["results"], key=lambda result: -result["score"])
        # A name that ends in "*" rolls others up, and would count an article twice.
        yield page_id, [result["topic"] for result in results if not result["topic"].endswith("*")]
