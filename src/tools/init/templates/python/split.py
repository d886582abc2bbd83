from polybolt import Bolt, Tuple


class Split(Bolt):
    """Emits each word of a line."""

    def process(self, tup: Tuple) -> None:
        for word in tup["line"].split():
            self.emit([word])


if __name__ == "__main__":
    Split().run()
