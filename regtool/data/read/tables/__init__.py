"""Every table format gives Arrow columns; one layout finder and one cell reader serve them all."""
