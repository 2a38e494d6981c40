"""A stub model on loopback that speaks OpenAI's API. It answers "yes" unless told to fail."""

import json
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BROKEN = "-refund, partial [EU] (v1.2)"
FLAKY = '--greeting, "short" [a*b] 100% é'
GARBLED = "(garbled)"
"""A request with this in it is answered wrongly."""
CASES = [BROKEN, FLAKY, *(f"plain {number}" for number in range(10))]
QUESTIONS = {name: f"Is question {number:02} true?" for number, name in enumerate(CASES)}


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.failures_left = Counter()
        self.failing_model = "gpt-4o-mini"
        self.calls = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, request):
        text = json.dumps(request)
        [case] = [name for name, question in QUESTIONS.items() if question in text]
        self.calls.append((case, request["model"]))
        if GARBLED in text:
            return "no"
        # The second of promptfoo's two prompts is never answered wrongly.
        may_fail = request["model"] == self.failing_model and "Politely" not in text
        if may_fail and self.failures_left[case] > 0:
            self.failures_left[case] -= 1
            return "no"
        return "yes"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = self.server.answer(request)
        reply = {"id": "stub", "model": request["model"]}
        if self.path.endswith("/responses"):
            content = [{"type": "output_text", "text": answer, "annotations": []}]
            message = {"id": "m", "type": "message", "role": "assistant", "content": content}
            reply |= {"object": "response", "status": "completed", "output": [message]}
        else:
            message = {"role": "assistant", "content": answer}
            choice = {"index": 0, "message": message, "finish_reason": "stop"}
            reply |= {"object": "chat.completion", "created": 0, "choices": [choice]}
        body = json.dumps(reply).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
