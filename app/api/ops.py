from fastapi import APIRouter

from app import fleet
from app.api.schemas.common import Listing
from app.api.schemas.ops import OpOut
from app.db.paging import paginate_names
from app.dependencies import Paging, Reader

router = APIRouter(prefix="/ops", tags=["ops"])


@router.get("")
def list_ops(session: Reader, page: Paging) -> Listing[OpOut]:
    """The built-in ops, and those that workers' plugins add."""
    ops, backends = fleet.known_ops(session), fleet.backends_by_op(session)
    return Listing[OpOut].of(paginate_names(list(ops), page), lambda name: OpOut.of(ops[name], backends[name]))
