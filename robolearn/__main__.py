"""usage: robolearn VERB [KEY=VALUE ...]

The verbs are train, drive, fit, export, ros, baseline and bench. `robolearn VERB --help` lists a verb's settings.
"""

import runpy
import sys

VERBS = ("train", "drive", "fit", "export", "ros", "baseline", "bench")


def main() -> None:
    verb = sys.argv.pop(1) if len(sys.argv) > 1 else "--help"
    if verb in ("-h", "--help"):
        print(__doc__)
    elif verb in VERBS:
        runpy.run_module(f"robolearn.{verb}", run_name="__main__", alter_sys=True)
    else:
        sys.exit(f"error: unknown verb '{verb}'; choose from {', '.join(VERBS)}")


if __name__ == "__main__":
    main()
