"""From a file, a folder or memory to `RawData`: typed, but not yet split or scaled."""
