"""Who is calling. `python sign_in.py NAME` gives that person a token, in place of any that they had.

If your site has a sign-in already, use its FastAPI dependency instead of `current_user`.
"""

import hashlib
import json
import secrets
import sys
from pathlib import Path
from typing import Annotated

from fastapi import Depends, HTTPException
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

USERS = Path(__file__).with_name("users.json")  # It holds each token's hash, and never the token.


def current_user(given: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]) -> str:
    for name, known in read_users().items():
        if given and secrets.compare_digest(known, digest(given.credentials)):
            return name
    raise HTTPException(401, "Sign in with your token.", {"WWW-Authenticate": "Bearer"})


def issue_token(name: str) -> str:
    token = secrets.token_urlsafe()
    USERS.write_text(json.dumps(read_users() | {name: digest(token)}, indent=2), encoding="utf-8")
    return token


def read_users() -> dict[str, str]:
    return json.loads(USERS.read_bytes()) if USERS.exists() else {}


def digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("Name one person, as in: python sign_in.py ada")
    print(issue_token(sys.argv[1]))
