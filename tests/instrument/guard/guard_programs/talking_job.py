"""Connects to itself and to a service outside, waits to be cut off, and says what still works.

    talking_job.py serve    the service; it writes its ports to `ports`, and what it hears to `heard`
"""

import os
import select
import socket
import sys
import time

HERE = "127.0.0.1"


def serve():
    stream, datagrams = socket.create_server((HERE, 0)), socket.socket(type=socket.SOCK_DGRAM)
    datagrams.bind((HERE, 0))
    local = socket.create_server("service.socket", family=socket.AF_UNIX)
    with open("ports.new", "w") as file:
        print(stream.getsockname()[1], datagrams.getsockname()[1], file=file)
    os.rename("ports.new", "ports")
    sockets = [stream, local, datagrams]
    with open("heard", "wb", buffering=0) as heard:
        while True:
            for ready in select.select(sockets, [], [])[0]:
                if ready in (stream, local):
                    sockets.append(ready.accept()[0])
                elif not heard.write(ready.recv(100)):
                    sockets.remove(ready)


def local_connection(path):
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(path)
    return connection


def attempt(name, action):
    try:
        action()
        print(name, "works")
    except OSError:
        print(name, "fails")


def echo(near, far):
    near.send(b"x")
    if far.recv(1) != b"x":
        raise OSError


def new_inner_connection(address, family):
    server = socket.create_server(address, family=family)
    near = socket.socket(family)
    near.connect(server.getsockname())
    echo(near, server.accept()[0])


if sys.argv[1:] == ["serve"]:
    serve()
with open("ports") as file:
    service, datagram_service = [(HERE, int(port)) for port in file.read().split()]
outer, local, datagrams = socket.create_connection(service), local_connection("service.socket"), socket.socket(type=socket.SOCK_DGRAM)
own_server = socket.create_server(("", 0))
inner = socket.create_connection((HERE, own_server.getsockname()[1])), own_server.accept()[0]
pair = socket.socketpair()
outer.send(b"before\n")
print("ready", flush=True)
while not os.path.exists("cut"):
    time.sleep(0.02)
attempt("open connection", lambda: outer.send(b"after\n"))
attempt("open local connection", lambda: local.send(b"after\n"))
attempt("open datagrams", lambda: datagrams.sendmsg([b"after\n"], [], 0, datagram_service))
attempt("new datagrams", lambda: socket.socket(type=socket.SOCK_DGRAM).sendmsg([b"after\n"], [], 0, datagram_service))
attempt("new connection", lambda: socket.create_connection(service))
attempt("new local connection", lambda: local_connection("service.socket"))
attempt("own connection", lambda: echo(*inner))
attempt("own pair", lambda: echo(*pair))
attempt("own new connection", lambda: new_inner_connection((HERE, 0), socket.AF_INET))
attempt("own new local connection", lambda: new_inner_connection("own.socket", socket.AF_UNIX))
