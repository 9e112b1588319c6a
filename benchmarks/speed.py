"""Every table of docs/performance.md: `python -m benchmarks.speed [stated] [live] [commands] ...`."""

import os
import sys

for _name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"):
    os.environ[_name] = "1"


def main(wanted: list[str]) -> None:
    from benchmarks import commands, growth, objects, peers
    from benchmarks.harness import table

    print(f"The yardstick takes {peers.yardstick():.2f} s.")
    tables = {
        "stated": ("Beside stated figures", peers.HEADER, peers.stated),
        "live": ("Beside peers run here", peers.HEADER, peers.live),
        "commands": ("Every command", commands.HEADER, commands.rows),
        "objects": ("The rest of the Python API", objects.HEADER, objects.rows),
        "growth": ("Growth", growth.HEADER, growth.rows),
        "start": ("Starting", growth.START_HEADER, growth.start_up),
    }
    for title, header, rows in map(tables.__getitem__, wanted or tables):
        table(title, header, rows())


if __name__ == "__main__":
    main(sys.argv[1:])
