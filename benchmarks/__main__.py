"""Measures the tables of docs/speed.md again, and writes them into it: `python -m benchmarks [NAME ...]`.

Each table stands between two comments, of which the first names the benchmark that prints it. Those that need
the tests' drivers of the app are in tests/speed.
"""

import re
import subprocess
import sys
from pathlib import Path

DOC = Path(__file__).parents[1] / "docs" / "speed.md"
_TABLE = re.compile(
    r"<!-- (?P<package>benchmarks|tests\.speed)\.(?P<call>.+?) -->\n(?P<table>.*?)<!-- end -->", re.DOTALL
)


def main(names: list[str]) -> None:
    for package, call, _ in _TABLE.findall(DOC.read_text("utf-8")):
        if not names or call in names or call.split()[0] in names:
            print(call, flush=True)
            table = subprocess.check_output([sys.executable, "-m", *f"{package}.{call}".split()], encoding="utf-8")
            doc = DOC.read_text("utf-8")
            start, end = next(found.span("table") for found in _TABLE.finditer(doc) if found["call"] == call)
            DOC.write_text(doc[:start] + table + doc[end:], "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
