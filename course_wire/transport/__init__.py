"""The HTTP transport under the SDK, and the steps by which it finds each request a reply."""
