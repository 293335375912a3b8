"""`read` turns a file, a folder or arrays into `RawData`, and `prepare` turns that into a `Dataset`."""
