"""Linear algebra over GF(2).

A vector is an int whose bits are its entries, and adding two vectors is XOR.
"""

from collections.abc import Iterable, Sequence


class Basis:
    """Independent vectors, in the order in which they were added."""

    def __init__(self, vectors: Iterable[int] = ()) -> None:
        self.vectors: list[int] = []
        # By top bit: a sum of some of the vectors, and a mask that says which.
        self._echelon: dict[int, tuple[int, int]] = {}
        self.extend(vectors)

    def __len__(self) -> int:
        return len(self.vectors)

    def _reduced(self, vector: int) -> tuple[int, int]:
        """Gaussian elimination: what is left of the vector, and a mask of the vectors taken off."""
        used = 0
        while row := self._echelon.get(vector.bit_length()):
            total, parts = row
            vector ^= total
            used ^= parts
        return vector, used

    def __contains__(self, vector: int) -> bool:
        rest, _ = self._reduced(vector)
        return rest == 0

    def coordinates(self, vector: int) -> int:
        """For a vector in the span: bit i says whether `vectors[i]` is in the sum that makes it."""
        _, used = self._reduced(vector)
        return used

    def extend(self, vectors: Iterable[int], up_to: int | None = None) -> list[int]:
        """Add the vectors that are independent, until there are `up_to`. Returns those added."""
        before = len(self)
        for vector in vectors:
            rest, used = self._reduced(vector)
            if rest and len(self) != up_to:
                own_bit = 1 << len(self)
                self._echelon[rest.bit_length()] = (rest, used | own_bit)
                self.vectors.append(vector)
        return self.vectors[before:]


def unit_vectors(count: int) -> list[int]:
    return [1 << bit for bit in range(count)]


def times(columns: Sequence[int], vector: int) -> int:
    """A matrix times a vector: the sum of the columns that the vector's bits pick."""
    total = 0
    for bit, column in enumerate(columns):
        if (vector >> bit) & 1:
            total ^= column
    return total


def matrix_sending(basis: Basis, images: Sequence[int]) -> list[int]:
    """The columns of the matrix that sends each vector of a whole basis to its image."""
    return [times(images, basis.coordinates(unit)) for unit in unit_vectors(len(basis))]


def intersection(first: Basis, second: Basis) -> Basis:
    """A basis of the vectors that lie in both spans.

    A vector of `second` that adds nothing new is a sum of earlier ones, and the part of that sum
    which comes from `first` is in both spans.
    """
    together = Basis(first.vectors)
    common = Basis()
    for vector in second.vectors:
        if not together.extend([vector]):
            common.extend([times(first.vectors, together.coordinates(vector))])
    return common
