"""The finished examples that the lessons build, and the web service that can serve any of them."""
