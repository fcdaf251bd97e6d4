"""`mangaassist token USER`: a sign-in token for a test shopper."""

import argparse

from mangaassist.cli.context import Context, Result


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("user", metavar="USER", help="any name; the shopper is created on first use")


def run(args: argparse.Namespace, context: Context) -> Result:
    from mangaassist.signin import shopper_token

    token = shopper_token(context.deployment, args.user)
    return Result({"token": token}, token)
