"""Which of a recording's topics to read."""

from collections.abc import Sequence

from ..errors import RobolearnError


def choose_topic(topics: Sequence[str], asked: str | None, usual: str, setting: str, source: str) -> str:
    """The topic that was `asked` for, or the only one, or the only one with the `usual` name."""
    if asked is not None:
        matches = [topic for topic in topics if topic.strip("/").lower() == asked.strip("/").lower()]
        if not matches:
            others = ", ".join(filter(None, topics)) or "left out"
            raise RobolearnError(f"{source} has no usable topic {asked}; {setting}= may be {others}")
        return matches[0]
    matches = [topic for topic in topics if topic.rstrip("/").split("/")[-1] == usual] or list(topics)
    if len(matches) > 1:
        raise RobolearnError(
            f"{source} has several topics that could serve: give {setting}= one of {', '.join(matches)}"
        )
    return matches[0]
