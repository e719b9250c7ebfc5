"""Listing and withdrawing the messages that an agent has not read yet."""

from msgspec.structs import asdict

from ..agents import mailbox
from ..agents.service import Agents
from ..api import conversation as api
from ..attachments.service import Attachments
from ..engine.service import Service, handles
from ..errors import missing


class Messages(Service):
    def open(self) -> None:
        self._agents = self.engine.service(Agents)

    @handles(api.ListQueue)
    async def queue(self, request: api.ListQueue) -> list[api.QueuedMessage]:
        launch = self._agents.launches.get(self.ledger[request.id].id)
        sent = launch.turn.unread if launch and launch.begun and not launch.closed else ()
        with self.engine.database.transaction() as session:
            letters = mailbox.everything(session, request.id)
        return [api.QueuedMessage(**asdict(letter), sent=letter.id in sent) for letter in letters]

    @handles(api.WithdrawMessage)
    async def withdraw(self, request: api.WithdrawMessage) -> api.QueuedMessage:
        queue = await self.queue(api.ListQueue(request.id))
        message = next((message for message in queue if message.id == request.message), None)
        if not message or message.sent:
            raise missing("The agent already has that message.", "Send another to correct it.")
        with self.engine.database.transaction() as session:
            mailbox.remove(session, message.id)
        self.engine.service(Attachments).remove(request.id, message.attachments)
        self.engine.changes.publish("queue")
        return message
