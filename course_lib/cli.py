"""A released way to start the `course` command, which is now `python -m course_kit`."""

from course_kit.cli import main

if __name__ == "__main__":
    main()
