"""Who handed in what: each platform's way of naming files, and matching those names to a roster."""
