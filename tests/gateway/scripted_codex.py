"""Stands in for `codex app-server`. The conversation's first user message chooses what the model does.

Every message that it receives goes into codex.jsonl in the home folder.
"""

import json
import sys
from itertools import count
from pathlib import Path

USAGE = {"inputTokens": 1100, "cachedInputTokens": 900, "outputTokens": 41, "reasoningOutputTokens": 10}
threads = {}
own_ids = count()


def send(**message):
    print(json.dumps(message), flush=True)


class Turn:
    def __init__(self, thread_id):
        self.thread = threads[thread_id]
        self.place = {"threadId": thread_id, "turnId": "turn"}

    def notify(self, method, **params):
        send(method=method, params={**self.place, **params})

    def call(self, name, arguments):
        call_id = f"call_scripted_{next(own_ids)}"
        item = {"type": "function_call", "call_id": call_id, "name": name, "arguments": json.dumps(arguments)}
        self.notify("rawResponseItem/completed", item=item)

    def answer(self, text):
        self.notify("item/agentMessage/delta", itemId="m", delta=text)
        self.notify("item/completed", item={"type": "agentMessage", "id": "m", "text": text})
        self.notify("rawResponse/completed", usage=USAGE)
        self.notify("turn/completed", turn={"status": "completed"})

    def play(self):
        items = self.thread["items"]
        prompt = items[0]["content"][0]["text"]
        if outputs := [item["output"] for item in items if "output" in item]:
            self.answer(", ".join(outputs))
        elif prompt == "burst":
            for number in range(3):
                self.call(self.thread["dynamicTools"][0]["name"], {"id": number})
                send(method="item/tool/call", id=next(own_ids), params=self.place)
            self.notify("rawResponse/completed", usage=USAGE)
        elif prompt == "shell":
            self.call("exec_command", {"cmd": "ls"})
            send(method="item/commandExecution/requestApproval", id="approval", params=self.place)
            self.notify("rawResponse/completed", usage=USAGE)
            self.answer("I cannot.")
        elif prompt == "limit":
            error = {"message": "Usage limit reached.", "codexErrorInfo": "usageLimitExceeded"}
            self.notify("turn/completed", turn={"status": "failed", "error": error})
        elif prompt == "crash":
            sys.exit(1)
        else:
            self.notify("item/agentMessage/delta", itemId="m", delta="Thinking")


def result_of(method, params):
    match method:
        case "config/read":
            return {"config": {"mcp_servers": {"files": {"command": "serve-files"}}}}
        case "model/list":
            return (
                {"data": [{"id": "second"}]}
                if params["cursor"]
                else {"data": [{"id": "first"}], "nextCursor": "2"}
            )
        case "thread/start":
            threads[thread_id := f"thread-{len(threads)}"] = params
            return {"thread": {"id": thread_id}, "model": params["model"]}
        case "thread/inject_items":
            threads[params["threadId"]]["items"] = params["items"]
        case "turn/start":
            return {"turn": {"id": "turn"}}
    return {}


def main():
    for line in sys.stdin:
        with (Path.home() / "codex.jsonl").open("a") as log:
            log.write(line)
        message = json.loads(line)
        if "id" in message and "method" in message:
            # The real one numbers its requests as its client does.
            send(id=message["id"], method="item/tool/call", params={"threadId": "another"})
            send(id=message["id"], result=result_of(message["method"], message["params"]))
        if message.get("method") == "turn/start":
            Turn(message["params"]["threadId"]).play()


if __name__ == "__main__":
    main()
