"""The start-up file of every kernel under test: it may connect to this machine alone."""

__import__("pytest_socket").socket_allow_hosts(["127.0.0.1", "::1", "localhost"], allow_unix_socket=True)
