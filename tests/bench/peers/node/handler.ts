// A Lambda function with rate-limiter-flexible and the MCP SDK, as one minified bundle.
import { text } from "node:stream/consumers";

import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";

import { limited } from "./budgets.ts";
import { type GatewayAnswer, type GatewayEvent, send, serve } from "./runtime.ts";

async function upstream(): Promise<string> {
  return text(await send("GET", `${process.env.UPSTREAM}/items`));
}

async function mcp(event: GatewayEvent): Promise<GatewayAnswer> {
  const server = new McpServer({ name: "peer", version: "1" });
  server.registerTool("open_look", {}, async () => ({ content: [{ type: "text", text: await upstream() }] }));
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  const response = await transport.handleRequest(
    new Request(`https://${event.headers.host}${event.rawPath}`, { method: "POST", headers: event.headers, body: event.body }),
  );
  return { statusCode: response.status, body: await response.text() };
}

async function handle(event: GatewayEvent): Promise<GatewayAnswer> {
  return event.rawPath.startsWith("/mcp") ? mcp(event) : { statusCode: 200, body: await upstream() };
}

void serve(limited(handle));
