"""Reading what crossed the wire: a request with its reply, on either API, and its parts put into words."""
