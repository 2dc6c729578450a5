"""JupyterHub for one class on one Linux computer. docs/teaching.md has the steps.

Students sign in with their accounts on that computer. Each gets ~/my-course, with a copy of any lesson that it lacks.
"""

import os
import sys
from pathlib import Path

c = get_config()  # noqa: F821 (JupyterHub provides it.)

roster = Path("students.txt").resolve()
students = set(roster.read_text(encoding="utf-8-sig").split()) if roster.is_file() else set()
if not students:
    sys.exit(f"Nobody could sign in, since {roster} is missing or empty. List the accounts in it, one a line.")
c.Authenticator.allowed_users = students
c.Authenticator.allow_existing_users = False  # A name taken off the list can no longer sign in.

# Passwords cross this connection, so it stays on loopback. Put an HTTPS proxy in front of it.
c.JupyterHub.bind_url = "http://127.0.0.1:8000"
c.JupyterHub.concurrent_spawn_limit = 0  # A whole class signs in at once: turn nobody away.
c.Spawner.http_timeout = 180

# This runs as the student, so the copies are the student's own. `init` never overwrites anything.
start = '"$0" -P -m course_kit init "$HOME/my-course" && exec "$0" -P -m jupyterhub.singleuser "$@"'
c.Spawner.cmd = ["/bin/sh", "-c", start, sys.executable]
c.Spawner.notebook_dir = "~/my-course"
c.Spawner.default_url = "/lab/tree/00_start_here.ipynb"

# Students can read these settings. No other variable of the course's, and no OPENAI_API_KEY, is passed on.
shared = ("COURSE_PROVIDER", "COURSE_BASE_URL", "COURSE_MODEL", "COURSE_API_KEY")
c.Spawner.environment = {name: os.environ[name] for name in shared if name in os.environ} | {
    "PATH": os.pathsep.join([str(Path(sys.executable).parent), "/usr/local/bin", "/usr/bin", "/bin"])
}
