"""What a user writes must pass the type checker, and these mistakes must not. It is never run."""

from datetime import datetime, timedelta

import tqd


def blocking(client: tqd.Client) -> datetime:
    client.work("mail", lambda job: job.chain("next", after=job.attempt), concurrency=8)
    client.schedule("mail", evry="1s")  # type: ignore[call-arg]
    client.schedule("mail", after=datetime.now())  # type: ignore[arg-type]
    print(next(client.list("mail")).misspelt)  # type: ignore[attr-defined]
    return client.schedule("mail", after=timedelta(minutes=15), data={"to": "ops"}).due


async def asynchronous(client: tqd.AsyncClient) -> list[datetime]:
    (await client.timer(lambda expiry: expiry.missed, every=1)).cancel()
    return [run.ended async for run in client.history("mail")]
