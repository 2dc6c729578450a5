"""What a kernel in a browser runs first: its replacements for threads, sockets and files.

The lessons and the library are the same files as everywhere else.
"""
