"""Who handed in what: the layouts of a class's download, and matching the names in it to a roster."""
