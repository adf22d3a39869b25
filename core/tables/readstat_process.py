"""A script that makes one call to pyreadstat, which some damaged files crash. It imports nothing of riskmill."""

import io
import pickle
import sys


def main() -> None:
    """Read the call from the standard input, and write its result, or the reason that it failed."""
    import pyreadstat

    function, content, options = pickle.load(sys.stdin.buffer)
    try:
        answer = getattr(pyreadstat, function)(io.BytesIO(content), output_format="dict", **options)
    except Exception as error:
        answer = str(error) or type(error).__name__
    pickle.dump(answer, sys.stdout.buffer)


if __name__ == "__main__":
    main()
