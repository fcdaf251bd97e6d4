"""The CDK app: `cdk deploy --all -c env=prod`."""

import os
import sys
from pathlib import Path

from mangaassist.errors import MangaAssistError

if __name__ == "__main__":
    os.environ.setdefault("JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION", "20")
    from stacks.synthesis import synthesize

    try:
        synthesize(Path(__file__).resolve().parent)
    except MangaAssistError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
