"""npz, mat, h5 and IDX files, arrays in memory, and generated data."""
