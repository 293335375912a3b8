"""Error analysis: where a model fails, which labels are wrong, which columns matter, and what drifted."""
