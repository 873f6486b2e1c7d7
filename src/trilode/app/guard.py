"""Let in only the app's own pages, on websockets too, and hold uploads to their limit.

Any site can make a visitor's browser call 127.0.0.1, directly or under a name of its own that it
points there. The Origin header gives away the first, and the Host header the second.
"""

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"
MAX_UPLOAD_MB = 500
MAX_UPLOAD = MAX_UPLOAD_MB * 10**6
_ENVELOPE = 10**6  # the headers of the files in an upload

# The browser itself then refuses every other origin. Vue compiles its templates with eval.
_POLICY = b"default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"


class Guard:
    def __init__(self, app: ASGIApp, port: int) -> None:
        self.app = app
        self._hosts = [f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"content-security-policy", _POLICY)]
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(Headers(scope=scope))
        if refusal is None:
            await self.app(scope, receive, send_with_policy)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})  # before the handshake, this is a 403
        else:
            await refusal(scope, receive, send)

    def _refusal(self, headers: Headers) -> PlainTextResponse | None:
        host = headers.get("host", "").lower()
        if host not in self._hosts or headers.get("origin") not in (None, f"http://{host}"):
            return PlainTextResponse(f"trilode answers only at http://{self._hosts[0]}", 403)
        # NiceGUI checks sizes only in the browser, and would store whatever arrives.
        if "transfer-encoding" in headers:
            return PlainTextResponse("an upload must state its length", 411)
        if int(headers.get("content-length", 0)) > MAX_UPLOAD + _ENVELOPE:
            return PlainTextResponse(f"an upload may have {MAX_UPLOAD_MB} MB at most", 413)
        return None
