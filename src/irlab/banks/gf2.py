"""Linear algebra over GF(2). A vector is an int whose bits are its entries, and adding two vectors is XOR."""

from collections.abc import Iterable, Sequence


class Basis:
    """Independent vectors, in the order in which they were added."""

    def __init__(self, vectors: Iterable[int] = ()) -> None:
        self.vectors: list[int] = []
        self._echelon: dict[int, tuple[int, int]] = {}  # by top bit: a sum of our vectors, and which ones it adds up
        self.extend(vectors)

    def __len__(self) -> int:
        return len(self.vectors)

    def _reduced(self, vector: int) -> tuple[int, int]:
        used = 0
        while found := self._echelon.get(vector.bit_length()):
            vector, used = vector ^ found[0], used ^ found[1]
        return vector, used

    def __contains__(self, vector: int) -> bool:
        return not self._reduced(vector)[0]

    def coordinates(self, vector: int) -> int:
        """Bit i says whether `vectors[i]` is in the sum that makes this vector, which must lie in the span."""
        return self._reduced(vector)[1]

    def extend(self, vectors: Iterable[int], up_to: int | None = None) -> list[int]:
        """Add those that are independent, until there are `up_to`. Returns the ones added."""
        before = len(self)
        for vector in vectors:
            rest, used = self._reduced(vector)
            if rest and len(self) != up_to:
                self._echelon[rest.bit_length()] = rest, used | 1 << len(self)
                self.vectors.append(vector)
        return self.vectors[before:]


def unit_vectors(count: int) -> list[int]:
    return [1 << bit for bit in range(count)]


def times(columns: Sequence[int], vector: int) -> int:
    """A matrix times a vector: the sum of the columns that the vector's bits pick."""
    total = 0
    for bit, column in enumerate(columns):
        total ^= column * (vector >> bit & 1)
    return total


def matrix_sending(basis: Basis, images: Sequence[int]) -> list[int]:
    """The columns of the matrix that sends each vector of a whole basis to its image."""
    return [times(images, basis.coordinates(unit)) for unit in unit_vectors(len(basis))]


def intersection(first: Basis, second: Basis) -> Basis:
    """A vector of `second` that adds nothing new is a sum of earlier ones; the part from `first` is in both spans."""
    together, common = Basis(first.vectors), Basis()
    for vector in second.vectors:
        if not together.extend([vector]):
            common.extend([times(first.vectors, together.coordinates(vector))])
    return common
