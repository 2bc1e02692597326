"""MLIR as text: reading it and writing it.

The parser is built in layers. Each is a class that adds to the one before, in a file of its name:

    Scanner -> TypeParser -> ElementsParser -> AttributeParser -> RegionParser -> Parser

The printer has two layers: RegionPrinter -> Printer. An op's own syntax is a format string
(formats.py), whose directives (directives.py) use the region layers and are run by the last ones.
"""
