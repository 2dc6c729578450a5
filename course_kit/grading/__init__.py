"""An instructor's commands: `course grade`, which marks what a class handed in, and `course export`."""
