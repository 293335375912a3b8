"""Example configs. They ship as `regtool.examples`, for `regtool init --example NAME`."""
