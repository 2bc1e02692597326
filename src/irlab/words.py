"""Numbers in sentences."""


def counted(count: int, noun: str, plural: str = "") -> str:
    """The count and its noun. Give `plural` where that is not the noun and an s.

    >>> counted(1, "wavefront"), counted(0, "wavefront"), counted(2, "access", "accesses")
    ('1 wavefront', '0 wavefronts', '2 accesses')
    """
    if count == 1:
        return f"{count} {noun}"
    if not plural:
        plural = f"{noun}s"
    return f"{count} {plural}"
