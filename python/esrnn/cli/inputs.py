"""The model that a command's options describe, and its files read to suit it."""

import argparse
from dataclasses import replace
from typing import Any

from esrnn._data.ids import label
from esrnn._data.table import Labels, PlainTable
from esrnn.cli.files.layout import Series, read_events, read_series
from esrnn.cli.options import given_settings
from esrnn.errors import DataError
from esrnn.forecaster import ESRNN


def _events(args: argparse.Namespace, model: ESRNN, series: Series | None) -> Any:
    keys = {name: name for name in (*model.settings.id_cols, *model.static)}
    return read_events(
        args.events, args, keys | dict(zip(series.id_cols, series.sources, strict=False)) if series else keys
    )


def new_model(args: argparse.Namespace, **others: Any) -> tuple[ESRNN, Series]:
    """An untrained model, whose id columns are those that the file turns out to have."""
    given = others | given_settings(args)
    series = read_series(args.file, args, ESRNN(**given).settings.schema, {})
    given["id_col"] = series.id_cols
    model = ESRNN(**given)
    if getattr(args, "events", None):
        model.events = _events(args, model, series)
    return model, series


def saved_model(args: argparse.Namespace, *, adds: bool = False) -> tuple[ESRNN, Series | None]:
    """The model, with any settings that may change but the horizon, and the file if one was named."""
    model, given = ESRNN.load(args.model), given_settings(args)
    # The columns of rows that are added may have other names, but the model keeps its own.
    for name in [] if adds else given.keys() - {"h"}:
        if getattr(replace(model.settings, **{name: given[name]}), name) != getattr(model, name):
            try:
                setattr(model, name, given[name])
            except AttributeError:
                trained = f"{name}={getattr(model, name)!r}"
                raise ValueError(f"{args.model} was trained with {trained}, so it cannot use {given[name]!r}") from None
    series = args.file and read_series(args.file, args, model.settings.schema, _categorical(model), adds=adds)
    if series and series.id_cols != model.settings.id_cols:
        raise DataError(
            f"{args.file} has the ids {list(series.sources)}, but the model has "
            f"{list(model.settings.id_cols)}; pass --id-col"
        )
    if getattr(args, "events", None):
        model.events = _events(args, model, series)
    return model, series


def _categorical(model: ESRNN) -> dict[str, bool]:
    return {name: labels is not None for name, labels in model._fitted().trained.encoding.items()}


def read_future(args: argparse.Namespace, model: ESRNN, series: Series | None) -> Any:
    """The table of --future, with the same kinds of regressors as the data's."""
    if bool(args.future) != bool(model.regressors):
        raise ValueError("--regressors names the columns whose future values --future holds; pass both or neither")
    if not args.future:
        return None
    kinds = (
        {name: isinstance(series.table.columns[name], Labels) for name in model.regressors}
        if series
        else _categorical(model)
    )
    future = read_series(
        args.future, args, model.settings.schema, kinds, future_of=series.sources if series else ()
    ).table
    return future if series else like_history(future, model)


def like_history(table: PlainTable, model: ESRNN) -> PlainTable:
    """A file's ids and static values are text, where the model's own may differ."""
    rows, columns = model._grid().rows, dict(table.columns)
    for name, known in (rows.id_columns(model.settings.id_cols) | rows.attributes).items():
        if isinstance(column := columns.get(name), Labels):
            values = dict(zip(known.labels(), known.values.tolist(), strict=True))
            are_integers = all(isinstance(value, int | None) for value in values.values())

            def convert(text: str | None, values: dict[Any, Any] = values, are_integers: bool = are_integers) -> Any:
                return values.get(text, int(text) if text and are_integers and text.lstrip("-").isdecimal() else text)

            columns[name] = replace(column, names=[convert(label(value)) for value in column.names])
    return replace(table, columns=columns)
