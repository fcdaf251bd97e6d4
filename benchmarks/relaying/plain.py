"""The usual relay: boto3, a thread for each stream, and one post for each token. It stores nothing."""

import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import boto3
from botocore.config import Config

# On one core its threads do not fight over the interpreter's lock, which saves a third of its CPU.
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
port, wire_url = int(sys.argv[1]), sys.argv[2]
tuned = Config(max_pool_connections=1000, parameter_validation=False, retries={"total_max_attempts": 1})
runtime: Any = boto3.client("sagemaker-runtime", endpoint_url=wire_url, config=tuned)
gateway: Any = boto3.client("apigatewaymanagementapi", endpoint_url=f"{wire_url}/chat", config=tuned)


def relay(connection: str, text: str) -> None:
    body = json.dumps({"model": "base", "stream": True, "messages": [{"role": "user", "content": text}]})
    pending = b""
    for event in runtime.invoke_endpoint_with_response_stream(EndpointName="chat", Body=body)["Body"]:
        *lines, pending = (pending + event["PayloadPart"]["Bytes"]).split(b"\n")
        for line in lines:
            choices = json.loads(line[5:])["choices"] if line.startswith(b"data: {") else []
            if choices and (content := choices[0]["delta"].get("content")):
                frame = json.dumps({"type": "token", "content": content})
                gateway.post_to_connection(ConnectionId=connection, Data=frame)
    gateway.post_to_connection(ConnectionId=connection, Data='{"type":"done"}')


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.end_headers()

    def do_POST(self) -> None:
        text = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"]
        threading.Thread(target=relay, args=(self.headers["connectionId"], text)).start()
        self.do_GET()


ThreadingHTTPServer.request_queue_size = 1024
ThreadingHTTPServer(("127.0.0.1", port), Handler).serve_forever()
