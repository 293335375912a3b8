"""Numbers in, verdict out. Nothing here reads a file or trains a net."""
