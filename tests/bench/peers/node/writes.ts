// A Lambda function that sends a write once for its Idempotency-Key: Powertools' idempotency utility
// behind rate-limiter-flexible. Like Weir, it keeps the answer for a day, and refuses a key that comes
// with another body.
import { text } from "node:stream/consumers";

import { IdempotencyConfig, IdempotencyValidationError, makeIdempotent } from "@aws-lambda-powertools/idempotency";
import { DynamoDBPersistenceLayer } from "@aws-lambda-powertools/idempotency/dynamodb";

import { limited, storeClient } from "./budgets.ts";
import { type GatewayAnswer, type GatewayEvent, send, serve } from "./runtime.ts";

async function forward(event: GatewayEvent): Promise<GatewayAnswer> {
  const response = await send("POST", `${process.env.UPSTREAM}${event.rawPath}`, event.body);
  return { statusCode: response.statusCode ?? 502, body: await text(response) };
}

const config = new IdempotencyConfig({
  eventKeyJmesPath: '[headers.authorization, headers."idempotency-key"]',
  payloadValidationJmesPath: "[rawPath, body]",
  expiresAfterSeconds: 24 * 60 * 60,
});
const persistenceStore = new DynamoDBPersistenceLayer({
  tableName: process.env.PEER_TABLE ?? "",
  keyAttr: "key",
  awsSdkV3Client: storeClient,
});
const forwardOnce = makeIdempotent(forward, { config, persistenceStore });

async function handle(event: GatewayEvent, deadline: number): Promise<GatewayAnswer> {
  const context = { getRemainingTimeInMillis: () => deadline - Date.now() }; // all that it reads of Lambda's
  config.registerLambdaContext(context as Parameters<typeof config.registerLambdaContext>[0]);
  try {
    return await forwardOnce(event);
  } catch (error) {
    if (error instanceof IdempotencyValidationError) return { statusCode: 422, body: "The key was used for another write" };
    throw error;
  }
}

void serve(limited(handle));
