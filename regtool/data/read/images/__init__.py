"""Image files: finding them and their labels, and decoding them."""
