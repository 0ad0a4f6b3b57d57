#!/usr/bin/python3
"""Stands in for sshd and ssh. The daemon is outside a probe's process tree, as a real one is.

    node_daemon.py serve SOCKET     runs each command in a bare environment, after the script `on_login`
    ssh [OPTIONS] HOST COMMAND...   this file under that name; it finds the socket beside itself
"""

import json
import os
import socket
import subprocess
import sys
import threading


def serve_one(connection, top):
    with connection:
        message, streams, _, _ = socket.recv_fds(connection, 1 << 20, 3)
        host, command = json.loads(message)
        temporary = f"{top}/node-{host}"
        os.makedirs(temporary, exist_ok=True)
        variables = {"PATH": os.environ["PATH"], "HOME": top, "TMPDIR": temporary, "TOP": top, "NODE": host}
        own_mounts = ["unshare", "--mount"] if os.path.exists(f"{top}/on_login") else []
        login = '[ ! -f on_login ] || . ./on_login; exec sh -c "$0"'
        process = subprocess.Popen(
            [*own_mounts, "sh", "-c", login, command],
            cwd=top,
            env=variables,
            stdin=streams[0],
            stdout=streams[1],
            stderr=streams[2],
            start_new_session=True,
        )
        for stream in streams:
            os.close(stream)
        status = process.wait()
        try:
            connection.send(bytes([status & 255]))
        except OSError:
            pass


channel = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
if sys.argv[1] == "serve":
    channel.bind(sys.argv[2] + ".new")
    channel.listen(16)
    os.rename(sys.argv[2] + ".new", sys.argv[2])
    while True:
        threading.Thread(target=serve_one, args=(channel.accept()[0], os.getcwd())).start()
words = sys.argv[1:]
while words[0].startswith("-"):
    words.pop(0)
channel.connect(os.path.join(os.path.dirname(sys.argv[0]), "daemon.socket"))
socket.send_fds(channel, [json.dumps([words[0], " ".join(words[1:])]).encode()], [0, 1, 2])
sys.exit(channel.recv(1)[0])
