"""The finished examples. They return data and import only `patterns`."""
