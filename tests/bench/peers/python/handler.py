"""A Lambda function with zae-limiter: stored limits, speculative writes, keys in parallel."""

import asyncio
import os
from typing import Any

from aiohttp import ClientSession
from zae_limiter import Limit, RateLimiter, RateLimitExceeded, Repository

PLENTY = 1_000_000
LIMITS = {
    "address": {"ip": PLENTY},
    "reader": {"read": PLENTY},
    "user": {"write": PLENTY, "money": PLENTY},
    "flood": {"flood": 60},
}


async def open_repository() -> Repository:
    """Open the benchmark's table, which the first instance creates."""
    stack, endpoint = os.environ["PEER_TABLE"], os.environ["AWS_ENDPOINT_URL"]
    region = os.environ["AWS_REGION"]
    bare = Repository(stack, region, endpoint)
    await bare.create_table()  # open() would deploy a whole CloudFormation stack
    await bare.close()
    repository = await Repository.open(
        stack=stack, region=region, endpoint_url=endpoint
    )
    for resource, limits in LIMITS.items():
        await repository.set_resource_defaults(
            resource, [Limit.per_minute(name, n) for name, n in limits.items()]
        )
    return repository


async def charge(limiter: RateLimiter, key: str, resource: str) -> None:
    """Spend one of each of the resource's budgets."""
    async with limiter.acquire(key, resource, dict.fromkeys(LIMITS[resource], 1)):
        pass


async def handle(
    limiter: RateLimiter, http: ClientSession, event: dict[str, Any]
) -> dict[str, Any]:
    """Charge the budgets of a read, a write or a flood, and ask the upstream."""
    user = event["headers"]["authorization"].removeprefix("Bearer ")
    address = event["requestContext"]["http"]["sourceIp"]
    reads = event["requestContext"]["http"]["method"] == "GET"
    try:
        if event["rawPath"] == "/flood":
            await charge(limiter, user, "flood")
        else:
            await asyncio.gather(
                charge(limiter, address, "address"),
                charge(limiter, user, "reader" if reads else "user"),
            )
    except RateLimitExceeded:
        return {"statusCode": 429, "body": "Too many requests"}
    async with http.get(os.environ["UPSTREAM"] + "/items") as response:
        return {"statusCode": 200, "body": await response.text()}


async def serve(api: str) -> None:
    """Answer the runtime API's events until the process is ended."""
    limiter = RateLimiter(repository=await open_repository())
    async with ClientSession() as http:
        while True:
            async with http.get(f"{api}/next") as event:
                request = event.headers["Lambda-Runtime-Aws-Request-Id"]
                answer = await handle(
                    limiter, http, await event.json(content_type=None)
                )
            async with http.post(f"{api}/{request}/response", json=answer):
                pass


if __name__ == "__main__":
    host = os.environ["AWS_LAMBDA_RUNTIME_API"]
    asyncio.run(serve(f"http://{host}/2018-06-01/runtime/invocation"))
