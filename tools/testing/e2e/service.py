# SPDX-License-Identifier: MIT
"""A service as people write them: it squares the numbers that MQTT brings, and stores them."""

import asyncio
import getpass
import multiprocessing
import sqlite3
from pathlib import Path

from paho.mqtt import client as mqtt


async def main(pool):
    loop, numbers = asyncio.get_running_loop(), asyncio.Queue()
    database = sqlite3.connect("/data/squares.db")
    database.execute("pragma journal_mode = wal")
    database.execute("create table if not exists squares (square)")

    client = mqtt.Client()
    client.username_pw_set(getpass.getuser(), Path("/secrets/mqtt").read_text().strip())
    client.on_connect = lambda *_: client.subscribe("number")
    client.on_message = lambda *args: loop.call_soon_threadsafe(numbers.put_nowait, args[2].payload)
    client.connect("localhost")
    client.loop_start()
    while True:
        with database:
            square = pool.apply(pow, (int(await numbers.get()), 2))
            database.execute("insert into squares values (?)", (square,))
        client.publish("square", square, retain=True)


if __name__ == "__main__":
    with multiprocessing.Manager() as manager:
        asyncio.run(main(manager.Pool(1)))
