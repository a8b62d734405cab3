"""`esrnn update`."""

import argparse

from esrnn.cli.files.output import check_destinations
from esrnn.cli.inputs import like_history, saved_model
from esrnn.cli.terminal import note


def run(args: argparse.Namespace) -> None:
    check_destinations([args.file], None, [args.save or args.model])
    model, series = saved_model(args, adds=True)
    assert series is not None
    before = model._grid().rows
    after = model.update(like_history(series.table, model))._grid().rows
    (model.refit() if args.refit else model).save(args.save or args.model)
    added = len(after.y) - len(before.y)
    note(
        f"added {added} rows and {len(after.ids) - len(before.ids)} series, and replaced {len(series.table) - added} "
        f"rows; the history ends at {after.clock.show(after.ticks[-1])}"
    )
