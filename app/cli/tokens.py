"""What `opwatch token` does. Only a new token, or the list, goes to standard output."""

import typer
from pydantic import TypeAdapter, ValidationError
from sqlalchemy.orm import Session

from app.errors import NotFound, input_error
from app.rules.names import Name
from app.runtime.service import open_service, require_current_schema
from app.settings import Settings
from app.storage.db.tables import TokenScope
from app.storage.tokens import create_token, list_tokens, revoke_token
from opsuite.errors import InputError


def manage_tokens(settings: Settings, *, name: str | None, read_only: bool, show: bool, revoke: int | None) -> None:
    if (name is not None or read_only) + show + (revoke is not None) > 1:
        raise InputError("token", "make a token, --list them or --revoke one, but only one of these at a time")
    name = _valid_name("unnamed" if name is None else name)
    with open_service(settings) as service:
        require_current_schema(service.database)
        with service.database.write() as session:
            if show:
                output, remark = _table(session), ""
            elif revoke is not None:
                output, remark = "", _revoke(session, revoke)
            else:
                token, output = create_token(session, name, TokenScope.READ if read_only else TokenScope.WRITE)
                remark = f"Made {token.scope} token {token.id} ({token.name}). Keep it: it is not shown again."
    if output:
        typer.echo(output)
    if remark:
        typer.echo(remark, err=True)


def _valid_name(name: str) -> str:
    try:
        return TypeAdapter[str](Name).validate_python(name)
    except ValidationError as error:
        raise input_error(error.errors()[0], whole="--name") from None


def _table(session: Session) -> str:
    rows = [("ID", "SCOPE", "MADE", "REVOKED", "NAME")]
    for token in list_tokens(session):
        revoked = f"{token.revoked_at:%Y-%m-%d}" if token.revoked_at else "-"
        rows.append((str(token.id), token.scope, f"{token.created_at:%Y-%m-%d}", revoked, token.name))
    return "\n".join("{:<4} {:<6} {:<11} {:<11} {}".format(*row) for row in rows)


def _revoke(session: Session, token_id: int) -> str:
    try:
        token = revoke_token(session, token_id)
    except NotFound:
        raise InputError("--revoke", f"there is no token {token_id}; --list shows them") from None
    return f"Revoked token {token.id} ({token.name})."
