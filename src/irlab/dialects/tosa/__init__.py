"""TOSA, the dialect of tensor operators in which machine-learning models arrive."""
