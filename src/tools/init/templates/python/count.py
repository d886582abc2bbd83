from polybolt import Bolt, Tuple


class Count(Bolt):
    """Counts in `state`, which survives crashes, and emits the totals when the input has ended."""

    def process(self, tup: Tuple) -> None:
        word = tup["word"]
        self.state[word] = self.state.get(word, 0) + 1

    def finish(self) -> None:
        for word, count in self.state.items():
            self.emit([word, count])


if __name__ == "__main__":
    Count().run()
