"""For a command that has actions of its own, as in `adapter publish`."""

import argparse
from collections.abc import Callable

from mangaassist.cli.context import Context, Result

Action = Callable[[argparse.Namespace, Context], Result]


class Actions:
    def __init__(self, parser: argparse.ArgumentParser) -> None:
        self._parsers = parser.add_subparsers(metavar="ACTION", required=True)

    def add(self, name: str, action: Action, summary: str) -> argparse.ArgumentParser:
        parser = self._parsers.add_parser(name, help=summary, description=summary)
        parser.set_defaults(action=action)
        return parser


def run_action(args: argparse.Namespace, context: Context) -> Result:
    action: Action = args.action
    return action(args, context)
