"""A classic bolt is not told when the input ends, so words in the last line tell each counter to write its totals."""

import json
import os


def write_totals(counts: dict[str, int]) -> None:
    with open(os.path.join(os.environ["TOTALS"], f"{os.getpid()}.json"), "w", encoding="utf-8") as file:
        json.dump(counts, file)
