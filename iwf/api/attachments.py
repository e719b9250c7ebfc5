"""Files that go to an agent with a prompt or a message."""

from typing import Annotated

from msgspec import Struct

from .operation import Operation, about, operation

MAX_ATTACHMENT_BYTES = 25_000_000
Attach = Annotated[list[str], about("A file to attach: a path, or an upload's id.", reads="file")]


class Upload(Struct):
    id: str
    name: str
    size: int
    expires_at: Annotated[float, about("When it is deleted, if unused, in Unix seconds.")]


@operation("attachment.upload", "POST /attachments", command=False)
class UploadAttachment(Operation[Upload]):
    """Keep a file for a week, so that a prompt or a message can attach it by its id."""

    name: Annotated[str, about("The file's name.", max_length=1000)]
    data: Annotated[bytes, about("Its content, in Base64.")]
