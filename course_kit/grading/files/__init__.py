"""Reading what was handed in: folders, zips and the notebooks in them."""
