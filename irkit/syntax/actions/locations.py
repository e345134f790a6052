"""What stands inside `loc(...)`."""

from irkit.ir import Attribute, CompileError, location
from irkit.ir.attributes import VerbatimAttr
from irkit.ir.location import UNKNOWN, Location
from irkit.syntax.actions.aliases import aliased
from irkit.syntax.limits import MAX_CALL_FRAMES
from irkit.syntax.reader import Reader, Token, action


@action
def unknown_location(reader: Reader) -> Location:
    return UNKNOWN


@action
def file_location(reader: Reader, file: str, line: int, column: int | None) -> Location:
    return location.FileLocation(file, line, column or 0)


@action
def file_range(
    reader: Reader, file: str, line: int, column: int, end_line: int | None, end_column: int
) -> Location:
    end = f"{'' if end_line is None else end_line}:{end_column}"
    return location.FileRange(file, line, column, end=end)


@action
def name_location(reader: Reader, name: str, child: Location | None) -> Location:
    return reader.compound(location.NameLocation(name, child or UNKNOWN), (child,))


@action
def call_site(reader: Reader, callee: Location, caller: Location) -> Location:
    callers = caller.frames if isinstance(caller, location.CallSiteLocation) else (caller,)
    if len(callers) >= MAX_CALL_FRAMES:
        raise CompileError(f"a call site is limited to {MAX_CALL_FRAMES} frames")
    frames = (callee, *callers)
    return reader.compound(location.CallSiteLocation(frames), frames)


@action
def fused_location(reader: Reader, metadata: Attribute | None, parts: list[Location]) -> Location:
    return reader.compound(location.FusedLocation(tuple(parts), metadata), (metadata, *parts))


@action
def location_attribute(reader: Reader, place: Location) -> Attribute:
    attribute = reader.compound(VerbatimAttr(f"loc({place})"), (place,))
    reader.locations[attribute] = place
    return attribute


@action
def aliased_location(reader: Reader, name: Token) -> Location:
    if (place := reader.locations.get(aliased(reader, name))) is None:
        raise reader.error(f"expected '{name[0]}' to be a location", name.start())
    return place
