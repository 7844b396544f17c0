// rate-limiter-flexible on DynamoDB, set up for speed: budgets in parallel, blocking in memory, and no
// call to look at the table.
import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { RateLimiterDynamo, RateLimiterRes } from "rate-limiter-flexible";

import type { GatewayEvent, Handler } from "./runtime.ts";

const plenty = 1_000_000;
export const storeClient = new DynamoDB({});

function budget(keyPrefix: string, points: number): RateLimiterDynamo {
  return new RateLimiterDynamo({
    storeClient,
    tableName: process.env.PEER_TABLE,
    tableCreated: true,
    ttlSet: true,
    keyPrefix,
    points,
    duration: 60,
    inMemoryBlockOnConsumed: points,
  });
}

const ip = budget("ip", plenty);
const read = budget("read", plenty);
const write = budget("write", plenty);
const money = budget("money", plenty);
const flood = budget("flood", 60);

function charges(event: GatewayEvent): Promise<RateLimiterRes>[] {
  const { method, sourceIp: address } = event.requestContext.http;
  const user = event.headers.authorization ?? address;
  if (event.rawPath === "/flood") return [flood.consume(user)];
  if (method === "GET") return [ip.consume(address), read.consume(user)];
  return [ip.consume(address), write.consume(user), money.consume(user)];
}

/** Puts the budgets before a handler. */
export function limited(handle: Handler): Handler {
  return async (event, deadline) => {
    try {
      await Promise.all(charges(event));
    } catch (refusal) {
      if (refusal instanceof RateLimiterRes) return { statusCode: 429, body: "Too many requests" };
      throw refusal;
    }
    return handle(event, deadline);
  };
}
