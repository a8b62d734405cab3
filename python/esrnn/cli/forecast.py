"""`esrnn forecast`."""

import argparse
from pathlib import Path

from esrnn.cli.files.output import check_destinations, check_room, save_figure, write_results
from esrnn.cli.inputs import new_model, read_future, saved_model
from esrnn.forecaster.results import Bands


def run(args: argparse.Namespace) -> None:
    if args.h is None and not args.model:
        raise ValueError("pass --horizon, or --model for a saved model")
    if args.model and args.save:
        raise ValueError("--save stores a newly trained model, so it cannot go with --model")
    check_destinations(
        [args.file, args.future, args.events, args.model], args.output, [args.plot, args.save, args.report]
    )
    Bands.parse(args.level, args.quantiles)
    if args.report:
        from esrnn.cli.report import forecast_page  # so that a missing extra is told before any training
    model, series = saved_model(args) if args.model else new_model(args)
    asked = {"X_df": read_future(args, model, series), "start": args.start}
    if series:
        ids = [series.table.coded(name).codes for name in series.id_cols if name in series.table.columns]
        check_room(
            args.output,
            0 if args.total else (args.h or model.h) * max((int(codes.max()) + 1 for codes in ids), default=1),
        )
    data = series.table if series else model._grid().rows.as_plain()
    if not args.model:
        model.fit(data)
    given = data if args.model else None
    bands = {"level": args.level, "quantiles": args.quantiles}
    result = (
        model.predict_total(args.h, given, **bands, **asked)
        if args.total
        else model.predict(given, h=args.h, **bands, **asked)
    )

    def write_report(path: Path) -> None:
        path.write_text(
            forecast_page(args.file or args.model, model, data, args.level, {"h": args.h, **asked}), "utf-8"
        )

    others = {
        args.plot: lambda path: save_figure(model.plot(level=args.level, data=given, h=args.h, **asked), path),
        args.save: model.save,
        args.report: write_report,
    }
    write_results(result, args.output, others, series.week if series else None, model.settings.threads)
