"""The tables of `get`: cells padded to a fixed width, with a tab between them."""

from collections.abc import Sequence

from kubectl_kruise.common.text import printable
from kubectl_kruise.common.times import parse_time
from kubectl_kruise.edits.scaling import replicas_of
from kubectl_kruise.kind_api.kind import Column
from kubectl_kruise.model.places import value_at
from kubectl_kruise.model.resources import Json


def text_column(title: str, path: str, width: int = 8, absent: object = "") -> Column:
    return Column(title, lambda item: absent if value_at(item, path) is None else value_at(item, path), width)


def count_columns(**fields: str) -> list[Column]:
    return [text_column(title, f"status.{field}", absent=0) for title, field in fields.items()]


def size_column(title: str, path: str) -> Column:
    return Column(title, lambda item: len(value_at(item, path) or ()))


def name_column(width: int = 12) -> Column:
    return text_column("NAME", "metadata.name", width)


DESIRED_COLUMN = Column("DESIRED", replicas_of)


def table(own_columns: Sequence[Column], items: Sequence[Json], now: float) -> str:
    columns = [*own_columns, Column("AGE", lambda item: _age(item, now), 0)]
    rows = [[column.title for column in columns], *([column.cell(item) for column in columns] for item in items)]
    return "\n".join(
        "\t".join(printable(str(cell)).ljust(column.width) for cell, column in zip(row, columns, strict=True))
        for row in rows
    )


def _age(item: Json, now: float) -> str:
    """Such as `26h3m4s`."""
    minutes, seconds = divmod(max(round(now - (parse_time(item["metadata"].get("creationTimestamp")) or now)), 0), 60)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}h" if hours else "") + (f"{minutes}m" if hours or minutes else "") + f"{seconds}s"
