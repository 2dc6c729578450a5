"""The licence notices of everything that a built site passes on to its visitors."""
