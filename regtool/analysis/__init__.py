"""What a diagnosis or a config needs to know, and only the data can tell."""
