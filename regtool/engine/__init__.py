"""The numpy engine: arrays in, one record per epoch out. It knows no files and no console.

As in the course, examples are columns: activations have the shape (K, units, batch), for a stack of K nets.
"""
