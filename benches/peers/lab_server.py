"""lab.py's design behind Uvicorn, with uvloop and httptools, no framework and no access log.

lab_server.py DATABASE answers each POST of one event once it is committed.
"""

import socket
import sys
from collections.abc import Awaitable, Callable
from typing import Any

import lab
import uvicorn

Message = dict[str, Any]

ANSWER = b'{"accepted":1}'
HEADERS = [
    (b"content-type", b"application/json"),
    (b"content-length", b"%d" % len(ANSWER)),
]

database = lab.open_database(sys.argv[1])


async def app(
    _: Message,
    receive: Callable[[], Awaitable[Message]],
    send: Callable[[Message], Awaitable[None]],
) -> None:
    body = b""
    more = True
    while more:
        message = await receive()
        body += message.get("body", b"")
        more = message.get("more_body", False)
    lab.ingest(database, body)
    await send({"type": "http.response.start", "status": 200, "headers": HEADERS})
    await send({"type": "http.response.body", "body": ANSWER})


listener = socket.create_server(("127.0.0.1", 0))
print(
    f"listening on http://127.0.0.1:{listener.getsockname()[1]}",
    file=sys.stderr,
    flush=True,
)
config = uvicorn.Config(
    app,
    loop="uvloop",
    http="httptools",
    lifespan="off",
    access_log=False,
    proxy_headers=False,
)
uvicorn.Server(config).run([listener])
