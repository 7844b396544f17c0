// Lambda's runtime API, spoken directly, which is lighter than Lambda's own Node runtime.
import { type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";

export interface GatewayEvent {
  rawPath: string;
  headers: Record<string, string>;
  body?: string;
  requestContext: { http: { method: string; sourceIp: string } };
}

export interface GatewayAnswer {
  statusCode: number;
  body: string;
}

/** Answers one event, by that time in milliseconds since 1970. */
export type Handler = (event: GatewayEvent, deadline: number) => Promise<GatewayAnswer>;

export function send(method: string, url: string, body?: string): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => request(url, { method }, resolve).on("error", reject).end(body));
}

export async function serve(handle: Handler): Promise<never> {
  const api = `http://${process.env.AWS_LAMBDA_RUNTIME_API}/2018-06-01/runtime/invocation`;
  for (;;) {
    const next = await send("GET", `${api}/next`);
    const answer = await handle(JSON.parse(await text(next)) as GatewayEvent, Number(next.headers["lambda-runtime-deadline-ms"]));
    await text(await send("POST", `${api}/${next.headers["lambda-runtime-aws-request-id"]}/response`, JSON.stringify(answer)));
  }
}
