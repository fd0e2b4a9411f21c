"""Making, finding and revoking API tokens."""

import hashlib
import secrets
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.storage.db.statements import database_now, fetch
from app.storage.db.tables import Token, TokenScope

PREFIX = "opw_"  # lets a secret scanner recognise a token


def create_token(session: Session, name: str, scope: TokenScope) -> tuple[Token, str]:
    """Create a token, and return its row and its secret. The secret cannot be recovered later."""
    secret = PREFIX + secrets.token_hex(32)
    token = Token(name=name, scope=scope, digest=_digest(secret), created_at=database_now(session))
    session.add(token)
    session.flush()
    return token, secret


def find_token(session: Session, secret: str) -> Token | None:
    """Find the token with this secret. Return None if it is unknown or revoked."""
    return session.scalar(select(Token).where(Token.digest == _digest(secret), Token.revoked_at.is_(None)))


def list_tokens(session: Session) -> Sequence[Token]:
    return session.scalars(select(Token).order_by(Token.id)).all()


def revoke_token(session: Session, token_id: int) -> Token:
    token = fetch(session, Token, token_id)
    token.revoked_at = token.revoked_at or database_now(session)
    return token


def _digest(secret: str) -> str:
    # 256 random bits cannot be guessed, so a salt or a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
