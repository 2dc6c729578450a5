"""`course site`: the course as static files. One edition is for reading, and one runs in the browser."""
