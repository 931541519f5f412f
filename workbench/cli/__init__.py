"""The `workbench` command. Each subcommand is a module with `add_arguments` and `main`."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from workbench import __version__
from workbench.errors import explain

COMMANDS = {
    "run": "run an experiment, or learners on a stream",
    "study": "run a grid of streams, learners and seeds",
    "tune": "search for a learner's best settings",
    "describe": "survey a data file",
    "predict": "apply a saved model to new data",
    "write": "write a stream to a CSV, ARFF or Parquet file",
    "publish": "send a stream to a Kafka topic",
    "list": "list the plugins, or one plugin's settings",
    "check": "run the contract checks on a plugin",
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        if arguments and arguments[0] in COMMANDS:
            return _run_command(arguments[0], arguments[1:])
        file = _window_parser().parse_args(arguments).file
        return int(import_module("workbench.cli.window").main(file))
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has gone; stop Python from complaining as it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError) as error:
        print(f"workbench: {explain(error)}", file=sys.stderr)
        return 1


def _run_command(name: str, arguments: Sequence[str]) -> int:
    command = import_module(f"workbench.cli.{name}")
    parser = argparse.ArgumentParser(prog=f"workbench {name}", description=command.__doc__)
    command.add_arguments(parser)
    return int(command.main(parser.parse_args(arguments)))


def _window_parser() -> argparse.ArgumentParser:
    commands = "\n".join(f"  {name:10}{purpose}" for name, purpose in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="workbench",
        usage="workbench [FILE]\n       workbench COMMAND [--help] ...",
        description="Machine learning on data streams. With no command, opens the window.",
        epilog=f"commands:\n{commands}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("file", nargs="?", metavar="FILE", help="an experiment, result or data file")
    parser.add_argument("--version", action="version", version=f"Drift Workbench {__version__}")
    return parser
