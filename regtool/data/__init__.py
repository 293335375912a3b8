"""From files as people have them to split, encoded examples. Readers import their libraries only when used."""
