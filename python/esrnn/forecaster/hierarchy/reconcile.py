"""Forecasts the nodes from their members' sums, and makes everything add up."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from esrnn import _core
from esrnn._arrays import Floats, Integers, runs
from esrnn._data.rows import Rows
from esrnn.forecaster.hierarchy.members import Members, check_shared_times
from esrnn.forecaster.hierarchy.nodes import Nodes
from esrnn.forecaster.inputs import gather_sums
from esrnn.forecaster.prediction import Prediction
from esrnn.forecaster.query import Query
from esrnn.forecaster.trained import Answer, Trained

_MOST_FILLED = 0.5
"""A node's value is missing if more than this share of it only stands in for missing values."""


def _join(values: list[Any], join: Callable[[list[Any]], Any]) -> Any:
    """Joins the arrays that lie in the same place in each of these lists, dicts or answers."""
    first = values[0]
    if isinstance(first, Answer):
        return Answer(**_join([vars(value) for value in values], join))
    if isinstance(first, dict):
        return {name: _join([value[name] for value in values], join) for name in first}
    if isinstance(first, list):
        return [_join(list(own), join) for own in zip(*values, strict=True)]
    return None if first is None else join(values)


def _moved(table: Floats, old: Floats, new: Floats, limits: Floats) -> Floats:
    """Quantiles or paths, moved with their mean. Those of a series that is never negative move in proportion."""
    scales = (limits[:, :1] >= 0) & (new >= 0)
    factor = np.divide(new, old, out=np.ones_like(new), where=scales & (old > 0))
    shift, widen = np.where(scales, 0.0, new - old), (..., *[None] * (table.ndim - 2))
    return np.clip(table * factor[widen] + shift[widen], limits[:, :1][widen], limits[:, 1:][widen])


class Reconciliation:
    """Every part's members, in the order of their ids."""

    def __init__(self, trained: Trained, parts: list[Members]) -> None:
        self.trained, self.parts = trained, parts
        rows = functools.reduce(Rows.joined, (part.rows for part in parts))
        self.nodes = Nodes.of(trained.settings, rows)
        self._places = [rows.find_series(part.rows.ids) for part in parts] if len(parts) > 1 else []
        ticks = [
            np.broadcast_to(rows.clock.convert(part.ticks, part.rows.clock), (len(part.lengths), part.ticks.size))
            for part in parts
        ]
        self.ticks = self.joined(ticks)
        check_shared_times(self.ticks, rows)

    def joined(self, values: list[Any]) -> Any:
        """Something that each part has for each of its members."""
        if not self._places:
            return values[0]
        order = np.argsort(np.concatenate(self._places))
        return _join(values, lambda arrays: np.concatenate(arrays)[order])

    def _added(self, sums: list[tuple[Floats, Floats, Integers]]) -> tuple[Floats, Integers]:
        """Each part's sums for its own nodes, added up."""
        if not self._places:
            return sums[0][0], sums[0][2]
        targets, values, lengths = [], [], []
        for part, places, (own, remainders, offsets) in zip(self.parts, self._places, sums, strict=True):
            target = np.empty(len(offsets) - 1, np.uint32)
            target[part.nodes_of] = self.nodes.of_members[places]
            targets += [target, target]
            values += [own, remainders]
            lengths += [np.diff(offsets)] * 2
        adder = _core.Hierarchy(np.concatenate(targets)[:, None], len(self.nodes), self.trained.settings.threads)
        total, _, offsets = adder.sum(_core.Ragged(np.concatenate(values), np.cumsum(np.concatenate([[0], *lengths]))))
        return total, offsets

    def _forecast_nodes(self, query: Query) -> Answer:
        trained, parts, nodes = self.trained, self.parts, self.nodes
        (values, offsets), (filled, _) = (
            self._added([part.plain for part in parts]),
            self._added([part.filled for part in parts]),
        )
        is_missing = filled > _MOST_FILLED * np.abs(values)
        known = np.diff(np.append(0, np.cumsum(~is_missing))[offsets])
        is_missing[runs(offsets[:-1], np.where(known, 0, np.diff(offsets)))] = False
        longest, by_length = np.empty(len(nodes), np.int64), np.argsort(self.joined([part.lengths for part in parts]))
        longest[nodes.of_members[by_length].ravel()] = np.repeat(by_length, nodes.of_members.shape[1])
        starts, sums = (
            self.joined([part.starts for part in parts])[longest],
            _core.Ragged(np.where(is_missing, np.nan, values), offsets),
        )
        inputs = gather_sums(
            trained.settings, trained.vocabulary, trained.sampling.frequency, sums, starts, parts[0].steps[0]
        )
        inputs = replace(inputs, keys=np.arange(len(nodes), dtype=np.uint64))
        query = replace(query, breakdown=None, paths=query.paths and max(query.paths, _core.LEAST_PATHS))
        return trained.ask(inputs, query, parts[0].steps, reconciled=True)[0]

    def predict(self, query: Query) -> Prediction:
        nodes, parts = self.nodes, self.parts
        members, above = self.joined([part.answer for part in parts]), self._forecast_nodes(query)
        # A series that has stopped may be gone for good, so the nodes can take all of its forecast.
        deviations = np.hypot(
            members.moments[1], self.joined([part.has_stopped for part in parts])[:, None] * members.point
        )
        expected = above.point + nodes.sum(self.joined([part.lifts for part in parts]))
        upper = expected, np.ascontiguousarray(above.moments[1])
        means = nodes.core.reconcile((np.ascontiguousarray(members.point), deviations), upper, members.limits)
        means = means.reshape(members.point.shape)

        def with_sums(table: Floats) -> Floats:
            sums = nodes.sum(table)
            sums[np.isnan(above.point[:, 0])] = np.nan
            return np.concatenate([sums, table])

        point, components, paths = with_sums(means), members.components, None
        limits = np.vstack([np.column_stack([nodes.count(column) for column in members.limits.T]), members.limits])
        both = _join([replace(own, components={}) for own in (above, members)], np.concatenate)
        centres, total = both.moments[0], point.sum(axis=1, keepdims=True)
        quantiles = [_moved(table, centres, point, limits) for table in both.quantiles]
        with np.errstate(over="ignore"):
            widest = limits * point.shape[1]
        totals = [_moved(table, centres.sum(axis=1, keepdims=True), total, widest) for table in both.totals[1:]]
        if components:
            correction = next(name for name in reversed(components) if name.rstrip("_") == "correction")
            components = components | {correction: components[correction] + (means - members.point)}
        if both.paths is not None:
            drawn = _moved(both.paths, centres, point, limits)
            nodes.core.couple(drawn[len(nodes) :], drawn[: len(nodes)], members.limits, members.is_count, query.seed)
            paths = with_sums(drawn[len(nodes) :, :, : query.paths])
        answer: Answer = replace(
            both,
            point=point,
            quantiles=quantiles,
            totals=[total, *totals] if query.total else [],
            components={name: with_sums(table) for name, table in components.items()},
            paths=paths,
        )
        return answer.prediction(query, nodes.index, np.broadcast_to(self.ticks[0], point.shape))
