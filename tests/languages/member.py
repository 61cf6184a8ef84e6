"""As member.c."""
import asyncio

import shmbus.aio


async def lead(bus, news):
    async with bus.lead("jobs", "python") as term:
        await news.post(f"python é {term.grant.previous}")
        await news.post(b"python")
        await term.wait()


async def listen(news):
    # The campaign's task has run up to its wait by now.
    print("ready", flush=True)
    async for message in news:
        data = message.data
        print(f"text {data}" if isinstance(data, str) else f"bytes {data.decode()}", flush=True)


async def main():
    bus = shmbus.aio.Bus()
    news = bus.listen("news")
    await asyncio.gather(lead(bus, news), listen(news))


asyncio.run(main())
