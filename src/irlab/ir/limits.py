"""How much input irlab takes. Each limit is far above real IR, and refuses quickly. See docs/opt.md."""

FILE_BYTES = 256 * 2**20
NESTING = 64  # regions, types and attributes inside one another
RANK = 64
NUMBER_DIGITS = 4000
ALIAS_CHARACTERS = 2**20  # a type, or a list of attributes, with its aliases written out
AFFINE_TERMS = 200
SPLICED_OPERANDS = 10_000  # of a concat, after inner ones are spliced in; and results of vector.to_elements

# The profiler's. See docs/profile.md.
STEPS = 2_000_000  # ops run, each for the whole block at once
WARP_ACCESSES = 2_000_000  # that differ from one another
THREADS = 1024
CALL_DEPTH = 32
VECTOR_ELEMENTS = 4096
