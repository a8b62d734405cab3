"""`esrnn forecast`."""

import argparse

from esrnn._checks import several
from esrnn.cli.files.layout import read_series
from esrnn.cli.files.output import check_destinations, save_figure, write_results
from esrnn.cli.options import given_settings
from esrnn.forecaster import ESRNN
from esrnn.forecaster.results import Bands


def _load(path: str, settings: dict[str, object]) -> ESRNN:
    model = ESRNN.load(path)
    for name, value in settings.items():
        if several(value) != several(getattr(model, name)):
            try:
                setattr(model, name, value)
            except AttributeError:
                raise ValueError(
                    f"{path} was trained with {name}={getattr(model, name)!r}, so it cannot use {value!r}"
                ) from None
    return model


def run(args: argparse.Namespace) -> None:
    if args.h is None and not args.model:
        raise ValueError("pass --horizon, or --model for a saved model")
    if args.model and args.save:
        raise ValueError("--save stores a newly trained model, so it cannot go with --model")
    check_destinations([args.file, args.future, args.model], [args.output, args.plot, args.save])
    Bands.parse(args.level, args.quantiles)
    model = _load(args.model, given_settings(args)) if args.model else ESRNN(**given_settings(args))
    if bool(args.future) != bool(model.regressors):
        raise ValueError("--regressors names the columns whose future values --future holds; pass both or neither")
    data = read_series(args.file, args, model.settings)
    future = args.future and read_series(args.future, args, model.settings, future=True)
    if not args.model:
        model.fit(data)
        data = None
    write_results(
        model.predict(data, level=args.level, quantiles=args.quantiles, X_df=future),
        args.output,
        {
            args.plot: lambda path: save_figure(model.plot(level=args.level, data=data, X_df=future), path),
            args.save: model.save,
        },
    )
