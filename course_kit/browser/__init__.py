"""What a kernel in a browser runs first. It has no threads, processes or sockets, so a few seams get another filling.

The lessons and the library are the same files as everywhere else. docs/site.md lists what differs.
"""
